#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/source.hpp"
#include "options.hpp"

namespace bw::cli {

enum class Command { bake, budget, correct, list_joints, drive, measure, devices };

/// What a bake is given besides its sources. The text is all files, but for the lists of bones.
struct BakeInputs {
    std::string rest_mesh;
    std::vector<std::string> target_meshes;
    std::vector<uint32_t> target_bones, target_influences; ///< one for each of those, or none
    bool merge = false;
    std::string rig;
    std::vector<std::string> rig_bones;
    std::string colliders;
    std::string warm_start;
    bw_keep keep = BW_KEEP_NOTHING;
    std::vector<std::string> locked_bones;
    std::string locked_vertices;
    std::string importance;
    std::string pins;
};

/// What `correct` is given besides the character.
struct CorrectFiles {
    std::vector<std::string> targets; ///< or sculpts, as the options say
    std::string skipped_vertices;

    // How the targets are read, as in `SourceOptions`.
    std::string mesh;
    std::vector<std::string> objects;
    size_t first_frame = 0;
    std::optional<double> metres_per_unit;
    bool z_up = false;
};

/// The command line.
struct Arguments {
    Command command = Command::bake;
    Options options; ///< all that is in the library's table
    io::SourceOptions reading;

    std::vector<std::string> sources;
    BakeInputs bake;
    CorrectFiles correct;
    std::string driver_table;
    std::string result; ///< written, but read by `measure`
    std::vector<std::string> reports;
    bool force = false;

    /// The file of the character that the command adds to; empty if there is none.
    [[nodiscard]] const std::string& character_file() const {
        if (command != Command::bake && command != Command::measure) return sources.front();
        return bake.rig.empty() ? bake.warm_start : bake.rig;
    }
};

/// Refuses options that are out of range or in conflict, and reads no file. Returns nothing if the command line only
/// asked for help or the version, which have then been printed.
std::optional<Arguments> parse_arguments(int count, const char* const* words);

} // namespace bw::cli
