#include "streams.hpp"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>

#ifndef _WIN32
#include <fcntl.h>
#include <unistd.h>
#endif

namespace bw::cli {
namespace {

int output_errno = 0;

#ifdef _WIN32
/// Windows' C runtime reports a pipe with no reader as EINVAL.
bool has_no_reader(int error) { return error == EPIPE || error == EBADF || error == EINVAL; }
#else
bool has_no_reader(int error) { return error == EPIPE || error == EBADF; }

extern "C" void on_broken_pipe(int /*signal*/) {}
#endif

} // namespace

// Windows has no SIGPIPE, and its C runtime keeps the first three descriptors even if they have no handles.
void guard_standard_streams() {
#ifndef _WIN32
    for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDWR) != descriptor) // it takes the lowest free one
            throw std::system_error(errno, std::generic_category(),
                                    "a standard stream is closed, and /dev/null cannot take its place");
    std::signal(SIGPIPE, on_broken_pipe); // not SIG_IGN, which Blender would inherit
#endif
}

void print_output(std::string_view text) {
    const bool written = std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
    if (!written && !has_no_reader(errno)) output_errno = errno;
}

void require_output_written() {
    if (output_errno != 0)
        throw std::system_error(output_errno, std::generic_category(),
                                "any output files are complete, but stdout cannot be written");
}

} // namespace bw::cli
