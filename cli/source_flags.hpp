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

// Those of them that `correct` has for its targets.
CLI::Option* add_mesh_flag(CLI::App& app, std::string& file);
CLI::Option* add_object_flag(CLI::App& app, std::vector<std::string>& patterns);
CLI::Option* add_clip_start_flag(CLI::App& app, size_t& first_frame);
CLI::Option* add_unit_flag(CLI::App& app, const std::string& flag, std::optional<double>& metres_per_unit,
                           const std::string& help);
CLI::Option* add_up_flag(CLI::App& app, bool& z_up, const std::string& help);

} // namespace bw::cli
