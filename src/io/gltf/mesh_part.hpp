// What a bake keeps of a glTF mesh, beside its positions and faces, and what it does not.
#pragma once

#include "io/gltf/reader.hpp"

namespace bw::io {

/// For one of the meshes of `read`, which is not welded. `corners` are the vertices of its triangles, in the source.
/// With `for_shapes`, its morph targets are what is baked.
Part part_of_mesh(const GltfModel& read, size_t index, std::span<const uint32_t> corners,
                  const std::shared_ptr<const MaterialLibrary>& materials, bool for_shapes);

} // namespace bw::io
