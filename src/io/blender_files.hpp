// The formats that Blender reads and writes for us.
#pragma once

#include <ostream>

#include "io/gltf_model.hpp"
#include "io/source.hpp"

namespace bw::io {

/// Alembic, USD, FBX and .blend.
bool needs_blender(const std::filesystem::path& file);

enum class Wanted { motion, mesh };

/// Its meshes as Blender plays them. The frames wait in a temporary folder.
Source open_in_blender(const std::filesystem::path& file, const SourceOptions& options, Wanted wanted);

/// Its armature, with the meshes on it and its clips, by way of a temporary glTF file.
GltfModel character_from_blender(const std::filesystem::path& file, const SourceOptions& options,
                                 const ModelOptions& how);

/// Starts one, so that a job whose end needs it fails before it takes any time.
void require_blender(const SourceOptions& options);

/// What an FBX file needs, and glTF does not say.
struct FbxFacts {
    double fps = default_fps;    ///< it has a key on every frame
    bool fps_given = false;      ///< else a rate on which all keys lie may take its place
    std::string engine;          ///< as the library names it
    std::vector<Lists> polygons; ///< of any of the meshes, in any order, over their unsplit vertices
};

void write_fbx(std::ostream& out, const std::filesystem::path& glb, const FbxFacts& facts,
               const SourceOptions& options);

} // namespace bw::io
