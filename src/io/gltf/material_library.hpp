#pragma once

#include "io/gltf/file.hpp"
#include "io/part.hpp"

namespace bw::io {

/// The file's materials, which last without its meshes and clips.
std::shared_ptr<const MaterialLibrary> materials_of(const GltfFile& file);

} // namespace bw::io
