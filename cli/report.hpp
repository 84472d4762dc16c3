// A job's report as the program gives it, with its own flags in the notes.
#pragma once

#include "arguments.hpp"

namespace bw::cli {

/// For the report's file and its page.
std::string report_json(const bw_report* report);

/// Whether the worst gap is larger than --fail-above allows.
bool is_above_limit(const bw_report* report);

/// The main figures, for a person. The notes go to stderr. `driver_table` is the file that was written, if any.
void print_summary(const bw_report* report, const Arguments& arguments, const std::filesystem::path& driver_table);

/// What `drive` keyed in its result.
std::string drive_summary(const bw_model* driven, const Arguments& arguments);

} // namespace bw::cli
