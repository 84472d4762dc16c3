// What the program calls the library's options: on the command line, and in the library's errors and notes.
#pragma once

#include <string>
#include <string_view>

#include "io/error.hpp"

namespace bw::cli {

/// Such as --helper-bones for helper_bones, --max-gap for max_gap_mm, or --no-twist for a switch that is on by default.
/// Empty for an option that the program does not offer.
std::string flag_of(std::string_view option);

/// A choice as it is typed, with dashes for its underscores.
std::string with_dashes(std::string_view word);

/// The message's text, with a flag after the words for each option: "a loop" becomes "a loop (--loop)".
std::string with_flags(const bw_message& message);
std::string with_flags(const io::Error& error);

} // namespace bw::cli
