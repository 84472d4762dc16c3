// Saving a character, in the format that the file's extension names.
#pragma once

#include "io/driver_table_output.hpp"

namespace bw::io {

struct SaveOptions {
    bool replace = false;                          ///< files that exist
    TableRole table_role = TableRole::side_output; ///< a main output is written even if it is empty
    /// FBX has a keyframe on every frame, at this rate. The default is the character's, or one that suits its clips.
    std::optional<double> fps{};
    bw_engine engine = BW_ENGINE_CUSTOM; ///< the one that an FBX file is meant for
};

/// A .glb, a .vrm, or an .fbx that Blender makes of a .glb. Make this before the job, so that a bad name costs no time.
class CharacterOutput {
public:
    /// `reading` says where Blender is.
    CharacterOutput(const std::filesystem::path& file, const SaveOptions& options, SourceOptions reading);

    /// If the format needs Blender, starts it once, to fail now and not after the job.
    void check_blender() const;

    /// Refuses a character that the format cannot hold, or whose table has no place. `write` does so too, but only
    /// after the job.
    void check_character(const Character& character);

    /// A character that was opened from a file keeps all else that was in it. Its driver table goes beside it.
    void write(const Character& character);

    /// Only now do the files appear.
    void commit();

    /// Empty if the character has none.
    [[nodiscard]] std::filesystem::path driver_table() const { return driver_table_ ? driver_table_->path() : ""; }

private:
    [[nodiscard]] bool is_fbx() const { return extension_of(path_) == ".fbx"; }

    std::filesystem::path path_;
    SaveOptions options_;
    SourceOptions reading_;
    OutputFile file_;
    std::optional<DriverTableOutput> driver_table_;
};

} // namespace bw::io
