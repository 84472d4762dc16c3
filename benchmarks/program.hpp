// Timing the program as a user runs it, from its start to its end.
#pragma once

#include "run.hpp"

namespace bench {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);

/// Runs a command that writes `result` and a report. Returns the fastest run's report, with its `command_seconds` and
/// `peak_mb`. If the settings have another program, the two take turns, and `other` has those two figures for it.
Json time_program(const Words& command, const std::filesystem::path& result, const Settings& settings);

} // namespace bench
