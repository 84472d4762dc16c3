#include "io/files/process.hpp"

#include <chrono>
#include <cstdlib>
#include <system_error>
#include <thread>
#include <vector>

#ifdef _WIN32
#include <windows.h>
#else
#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

extern char** environ; // NOLINT(readability-redundant-declaration): only some systems' headers have it
#endif

#include "io/error.hpp"

namespace bw::io {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds between_polls{10};

#ifdef _WIN32

constexpr char path_separator = ';';
constexpr const char* program_suffix = ".exe";

/// As the C runtime takes it apart again: backslashes double only before a quote.
std::wstring quoted_argument(const std::wstring& argument) {
    std::wstring result = L"\"";
    size_t backslashes = 0;
    for (const wchar_t letter : argument) {
        if (letter == L'"') result.append(backslashes + 1, L'\\');
        backslashes = letter == L'\\' ? backslashes + 1 : 0;
        result += letter;
    }
    return result.append(backslashes, L'\\') + L'"';
}

class ChildProcess {
public:
    ChildProcess(std::span<const fs::path> command, const fs::path& log) {
        // Windows would hand a batch file's arguments to its shell.
        require(_wcsicmp(command[0].extension().c_str(), L".exe") == 0, command[0].string(), " is not a .exe file");
        std::wstring line;
        for (const fs::path& argument : command) line += quoted_argument(argument.native()) + L' ';
        SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
        STARTUPINFOW start{};
        start.cb = sizeof start;
        start.dwFlags = STARTF_USESTDHANDLES;
        start.hStdOutput = start.hStdError = CreateFileW(log.c_str(), GENERIC_WRITE, FILE_SHARE_READ, &inherited,
                                                         CREATE_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr);
        const bool started = CreateProcessW(command[0].c_str(), line.data(), nullptr, nullptr, TRUE, CREATE_NO_WINDOW,
                                            nullptr, nullptr, &start, &process_) != 0;
        const DWORD error = GetLastError();
        CloseHandle(start.hStdOutput);
        require(started, command[0].string(), " cannot be run: ", std::system_category().message(int(error)));
        CloseHandle(process_.hThread);
    }

    ~ChildProcess() {
        if (TerminateProcess(process_.hProcess, 1) != 0) WaitForSingleObject(process_.hProcess, INFINITE);
        CloseHandle(process_.hProcess);
    }

    /// Nothing while it runs.
    std::optional<int> status() {
        if (WaitForSingleObject(process_.hProcess, 0) == WAIT_TIMEOUT) return {};
        DWORD code = 1;
        GetExitCodeProcess(process_.hProcess, &code);
        return int(code);
    }

private:
    PROCESS_INFORMATION process_{};
};

#else

constexpr char path_separator = ':';
constexpr const char* program_suffix = "";

class ChildProcess {
public:
    ChildProcess(std::span<const fs::path> command, const fs::path& log) {
        std::vector<char*> arguments(command.size() + 1);
        for (size_t i = 0; i < command.size(); ++i) arguments[i] = const_cast<char*>(command[i].c_str());
        posix_spawn_file_actions_t streams;
        posix_spawn_file_actions_init(&streams);
        posix_spawn_file_actions_addopen(&streams, 0, "/dev/null", O_RDONLY, 0);
        posix_spawn_file_actions_addopen(&streams, 1, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
        posix_spawn_file_actions_adddup2(&streams, 1, 2);
        const int error = posix_spawn(&process_, arguments[0], &streams, nullptr, arguments.data(), environ);
        posix_spawn_file_actions_destroy(&streams);
        require(error == 0, command[0].string(), " cannot be run: ", std::generic_category().message(error));
    }

    ~ChildProcess() {
        if (!ended_ && kill(process_, SIGKILL) == 0) waitpid(process_, nullptr, 0);
    }

    /// Nothing while it runs.
    std::optional<int> status() {
        int how = 0;
        ended_ = waitpid(process_, &how, WNOHANG) != 0;
        if (!ended_) return {};
        return WIFSIGNALED(how) ? -WTERMSIG(how) : WEXITSTATUS(how);
    }

private:
    pid_t process_ = 0;
    bool ended_ = false;
};

#endif

} // namespace

std::string from_environment(const char* name) {
#ifdef _WIN32 // the narrow environment has the host's code page, which need not be UTF-8
    const wchar_t* value = _wgetenv(fs::path(name).c_str());
#else
    const char* value = std::getenv(name);
#endif
    return value == nullptr ? "" : fs::path(value).string();
}

std::optional<fs::path> find_program(const fs::path& name) {
    const auto program_at = [](const fs::path& place) -> std::optional<fs::path> {
        std::error_code ignored;
        for (const fs::path& file : {fs::path(place) += program_suffix, place})
            if (fs::is_regular_file(file, ignored)) return fs::absolute(file);
        return {};
    };
    if (name.has_parent_path()) return program_at(name);
    std::istringstream folders(from_environment("PATH"));
    for (std::string folder; std::getline(folders, folder, path_separator);)
        if (auto found = program_at(folder / name); found && fs::path(folder).is_absolute()) return found;
    return {};
}

int run_program(std::span<const fs::path> command, const fs::path& log, const std::function<void()>& poll) {
    for (ChildProcess child(command, log);; std::this_thread::sleep_for(between_polls)) {
        const std::optional<int> status = child.status();
        poll(); // Ctrl-C ends the child too, and must not pass for its failure
        if (status) return *status;
    }
}

} // namespace bw::io
