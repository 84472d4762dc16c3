#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bonewright/bonewright.h"
#include "io/error.hpp"
#include "io/source.hpp"

namespace bw::cli {

using io::require;

enum class Command { bake, budget, correct, joints, drive, measure, devices };

/// What a bake is told beyond its sources. All but `keep` and `locked_bones` are files.
struct Guidance {
    std::vector<std::string> targets;
    std::string start;
    bw_keep keep = BW_KEEP_NOTHING;
    std::vector<std::string> locked_bones;
    std::string locked_vertices;
    std::string importance;
    std::string pins;
};

/// The command line. Ranges are left for the library to check.
struct Arguments {
    Command command = Command::bake;
    std::vector<std::string> sources;
    std::string result; ///< written, but read by `measure`
    std::vector<std::string> reports;
    std::optional<uint64_t> preview_bytes;
    bool force = false;

    io::SourceOptions reading;
    std::string rest_file;
    std::string rig;
    std::vector<std::string> rig_bones;
    Guidance guidance;
    std::vector<std::string> remove_bones;
    std::vector<std::string> skip_joints;
    std::string drivers;
    std::string prefix;
    std::string simd;
    std::string cuda_module;
    bw_solve_options solve{};
    bw_key_options keys{};
    bw_budget_options budget{};
    bw_correct_options correct{};
    bw_run_options run{};
};

/// Returns nothing if the command line only asked for help or the version, which have then been printed.
std::optional<Arguments> parse_arguments(int count, const char* const* words);

} // namespace bw::cli
