#pragma once

#include "io/gltf_model.hpp"
#include "io/source.hpp"

namespace bw::io {

/// Bones, meshes and clips from glTF, or through Blender from FBX, USD or .blend. Errors name the file.
GltfModel open_character(const std::filesystem::path& file, const SourceOptions& options, const ModelOptions& how = {});

} // namespace bw::io
