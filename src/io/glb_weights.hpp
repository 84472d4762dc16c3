#pragma once

#include "io/glb_builder.hpp"
#include "io/gltf_model.hpp"

namespace bw::io {

/// Gives the character's meshes the weights and the joints that they have in `changed`.
void update_weights(GlbBuilder& glb, const GltfModel& character, const bw_model* changed);

} // namespace bw::io
