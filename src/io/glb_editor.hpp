// Changes to a user's glTF file. They edit its JSON tree and add to its buffer, so that whatever they do not know
// of stays as it is. Buffers and images that were files of their own move into the .glb.
#pragma once

#include <ostream>

#include "io/glb_builder.hpp"
#include "io/gltf_model.hpp"
#include "io/source.hpp"

namespace bw::io {

GlbBuilder open_for_editing(const std::filesystem::path& file);

/// The node's mesh, copied first if another node shows it too: their bones, and so their shapes, may differ.
size_t own_mesh(GlbBuilder& glb, size_t node);

/// `baked` is a bake on the character.
void write_with_bake(std::ostream& out, const GltfModel& character, const bw_model* baked, std::span<const Part> parts);

} // namespace bw::io
