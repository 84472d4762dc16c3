#pragma once

#include "io/character.hpp"
#include "io/gltf/meshes.hpp"

namespace bw::io {

/// Brings the file's animations up to date with the model's clips, which go with them by name. In each clip, the
/// channels that did not change must come first, in their old order: those are left as the file has them.
void update_clips(GlbBuilder& glb, const Character& character, const MorphNodes& morph_nodes);

} // namespace bw::io
