// VRM is glTF with extensions, which an edited file keeps. VRM 1.0 refers to nodes, whose indices never change. VRM 0.x
// also has lists that go with the meshes and the materials, and these must follow what an edit adds.
#pragma once

#include "io/gltf/builder.hpp"

namespace bw::io {

/// Gives a copy of a mesh the expressions and the first-person setting of the original.
void copy_vrm_mesh_settings(Json& tree, size_t mesh, size_t copy);

/// Gives each material from `first` on its entry in VRM's list.
void add_vrm_material_properties(Json& tree, size_t first);

} // namespace bw::io
