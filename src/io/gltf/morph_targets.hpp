#pragma once

#include "io/gltf/builder.hpp"
#include "io/gltf/reader.hpp"

namespace bw::io {

/// Gives the file's meshes a morph target for each shape key that they have gained in `changed`.
void add_new_shape_keys(GlbBuilder& glb, const GltfModel& original, const bw_model* changed);

} // namespace bw::io
