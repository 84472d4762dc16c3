// New nodes, skins and skinned meshes in a glTF file.
#pragma once

#include <map>

#include "io/character.hpp"
#include "io/gltf/builder.hpp"

namespace bw::io {

/// The model's nodes from `first` on.
void add_nodes(GlbBuilder& glb, const bw_model* model, size_t first);

/// For each of a model's meshes, the nodes whose morph targets are its shapes.
using MorphNodes = std::vector<std::vector<size_t>>;

/// The model's last meshes, as a glTF mesh for each part. Those with the same joints and inverse binds share a skin. A
/// part whose name is taken gets a number. Returns the nodes of each mesh's parts, and appends to `morph_nodes`.
std::vector<std::vector<size_t>> add_meshes(GlbBuilder& glb, const bw_model* model, std::vector<NewMesh> meshes,
                                            MorphNodes& morph_nodes);

/// The mesh's joints and inverse binds, as an item of "skins".
Json skin_of(GlbBuilder& glb, const bw_mesh& mesh);

/// Returns a primitive's JOINTS_n and WEIGHTS_n attributes by name: four bones to a set, and no set of zeros.
std::map<std::string, size_t> add_weights(GlbBuilder& glb, std::span<const bw_influence> skin, size_t influences);

/// The node's mesh, to be changed. It is copied first if another node uses it too, since their bones, and so their
/// weights and shape keys, may differ.
size_t unshare_mesh(GlbBuilder& glb, size_t node);

} // namespace bw::io
