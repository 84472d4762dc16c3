#pragma once

#include "io/gltf/builder.hpp"
#include "io/gltf/reader.hpp"

namespace bw::io {

/// Gives the file's meshes the weights and the joints that they have in `changed`.
void update_weights(GlbBuilder& glb, const GltfModel& original, const bw_model* changed);

} // namespace bw::io
