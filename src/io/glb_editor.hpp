// Changes to a user's glTF file. They edit its JSON tree and add to its buffer, so that whatever they do not know
// of stays as it is. Buffers and images that were files of their own move into the .glb.
#pragma once

#include <ostream>

#include "io/glb_writer.hpp"
#include "io/gltf_model.hpp"

namespace bw::io {

GlbBuilder open_for_editing(const std::filesystem::path& file);

/// The node's mesh, copied first if another node shows it too: their bones, and so their shapes, may differ.
size_t own_mesh(GlbBuilder& glb, size_t node);

/// `changed` is the character after a bake or a budget: with other weights or keys, and perhaps more bones, clips and
/// meshes. With `only_targets`, the source's mesh is not among those.
void write_changed(std::ostream& out, const GltfModel& character, const bw_model* changed, NewMeshes meshes = {},
                   bool only_targets = false);

} // namespace bw::io
