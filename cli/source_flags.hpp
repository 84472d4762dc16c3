// The flags that say how files are read.
#pragma once

#include "arguments.hpp"
#include "flags.hpp"

namespace bw::cli {

void add_units(CLI::App& app, Arguments& arguments, const std::string& help);

/// For every command that reads or writes a file.
void add_file_flags(CLI::App& app, Arguments& arguments);

/// For the commands that read a vertex animation.
void add_source_flags(CLI::App& app, Arguments& arguments);

} // namespace bw::cli
