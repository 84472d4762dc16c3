#include "io/blender/session.hpp"

#include "io/blender/scripts.hpp"
#include "io/error.hpp"
#include "io/files/bytes.hpp"
#include "io/files/output_file.hpp"
#include "io/files/process.hpp"

namespace bw::io {
namespace {

namespace fs = std::filesystem;

constexpr const char* blender_advice = "this needs Blender 4.2 or later: put `blender` on the PATH, name it with "
                                       "--blender, or, with Python 3.11 or 3.13, `pip install \"bonewright[blender]\"`";

/// Writes the embedded scripts into the folder, and returns the one to run.
fs::path unpack_scripts(const fs::path& folder) {
    const fs::path package = folder / "bonewright_blender";
    for (const BlenderScript& script : blender_scripts()) {
        fs::create_directories((package / script.path).parent_path());
        write_whole(package / script.path, [&](std::ostream& out) { out << script.text; });
    }
    return package / "exchange" / "launch.py";
}

std::vector<fs::path> command_for(const fs::path& program, const fs::path& script, const fs::path& folder,
                                  const fs::path& file) {
    if (program.filename().string().starts_with("python")) return {program, script, folder, file};
    return {program, "--background", "--factory-startup", "--disable-autoexec", "--python", script, "--", folder, file};
}

std::string log_tail(const fs::path& log) {
    constexpr size_t max_bytes = 600;
    std::string all = read_whole(log);
    all.erase(all.find_last_not_of("\r\n ") + 1);
    return all.empty() ? "" : ". It printed:\n" + all.substr(all.size() - std::min(all.size(), max_bytes));
}

/// The Blenders and Pythons to try, in turn.
std::vector<fs::path> find_blenders(const SourceOptions& options) {
    if (const std::string named = options.blender.empty() ? from_environment("BONEWRIGHT_BLENDER") : options.blender;
        !named.empty()) {
        const std::optional<fs::path> program =
            find_program(extension_of(named) == ".app" ? named + "/Contents/MacOS/Blender" : named);
        require(program.has_value(), "there is no Blender at ", named);
        return {*program};
    }
    std::vector<fs::path> found;
    constexpr const char* on_a_mac = "/Applications/Blender.app/Contents/MacOS/Blender"; // which is not on the PATH
    for (const std::string& name : std::initializer_list<std::string>{
             "blender", on_a_mac, options.python, from_environment("BONEWRIGHT_PYTHON"), "python3", "python"})
        if (const auto program = find_program(name); program && std::ranges::count(found, *program) == 0)
            found.push_back(*program);
    return found;
}

} // namespace

BlenderReply ask_blender(const fs::path& file, const nlohmann::json& request, const SourceOptions& options) {
    const std::vector<fs::path> programs = find_blenders(options);
    const auto folder = std::make_shared<const TemporaryFolder>();
    const fs::path script = unpack_scripts(folder->path()), log = folder->path() / "log.txt",
                   reply = folder->path() / "answer.json";
    write_whole(folder->path() / "request.json", [&](std::ostream& out) {
        out << request.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
    });

    std::string tried;
    for (const fs::path& program : programs) {
        write_whole(reply, [](std::ostream& out) { out << R"({"unfit": "is not Blender, or does not start"})"; });
        const int status =
            run_program(command_for(program, script, folder->path(), fs::absolute(file)), log, options.poll);
        const nlohmann::json answer = nlohmann::json::parse(read_whole(reply), nullptr, false);
        if (answer.contains("unfit")) {
            tried += text("; ", program.string(), " ", answer["unfit"].get<std::string>());
            continue;
        }
        if (answer.contains("refused")) throw BadInput(answer["refused"].get<std::string>());
        if (answer.contains("failed"))
            throw std::runtime_error("Blender failed: " + answer["failed"].get<std::string>());
        require(answer.contains("notes"), "Blender crashed on it, with status ", status, ", so it may be damaged",
                log_tail(log));
        for (const auto& note : answer["notes"]) options.note(note);
        return {answer, folder};
    }
    throw BadInput(blender_advice + tried);
}

} // namespace bw::io
