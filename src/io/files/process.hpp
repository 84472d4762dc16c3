// Running another program. Its arguments go to it as they are, through no shell.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>

namespace bw::io {

/// Empty if it is not set.
std::string from_environment(const char* name);

/// A name with no folder is looked for on the PATH, and never in the working directory.
std::optional<std::filesystem::path> find_program(const std::filesystem::path& name);

/// All that it prints goes to `log`. `poll` is called while it runs; if that throws, the program is ended.
/// Returns its exit status, or minus the signal that ended it.
int run_program(std::span<const std::filesystem::path> command, const std::filesystem::path& log,
                const std::function<void()>& poll);

} // namespace bw::io
