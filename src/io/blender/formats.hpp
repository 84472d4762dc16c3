// The formats that Blender reads and writes for us.
#pragma once

#include <ostream>

#include "io/character.hpp"
#include "io/source.hpp"

namespace bw::io {

enum class SourceContent { motion, mesh };

/// Its meshes as Blender plays them. The frames wait in a temporary folder.
Source open_in_blender(const std::filesystem::path& file, const SourceOptions& options, SourceContent content);

/// Its armature, with the meshes on it and its clips, by way of a temporary glTF file.
Character character_from_blender(const std::filesystem::path& file, const SourceOptions& options,
                                 const CharacterOptions& how);

/// Starts Blender once, and throws if that fails.
void require_blender(const SourceOptions& options);

/// What an FBX file needs, and glTF does not say.
struct FbxSettings {
    double fps = default_fps;        ///< the file has a keyframe on every frame
    bool fps_given = false;          ///< if not, a rate that all keyframes lie on may replace `fps`
    std::string engine;              ///< as the library names it
    std::span<const Lists> polygons; ///< of any of the meshes, in any order, over their unsplit vertices
    std::string driver_table{};      ///< as JSON, or empty
};

/// Converts a temporary glTF file. Returns the driver table with the names that its bones have in the FBX file, where
/// each has one of its own.
std::string write_fbx(std::ostream& out, const std::filesystem::path& glb, const FbxSettings& settings,
                      const SourceOptions& options);

} // namespace bw::io
