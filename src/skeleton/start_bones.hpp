// Decides which of a start's nodes are the source's bones, and which belong to other meshes. A set of nodes is given as
// flags.
#pragma once

#include "model/model.hpp"

namespace bw {

std::vector<uint32_t> with_skin(const Model& model, std::vector<uint32_t> meshes);

/// The meshes' joints, without those that are above all the `weighted` ones. If there are no weights, it leaves out the
/// one joint that the mesh is bound to.
std::vector<uint8_t> joints_below_root(const Model& model, std::span<const uint32_t> meshes,
                                       std::span<const uint8_t> weighted);

/// Whether the meshes are bound wholly to a root above all their joints. glTF cannot have bones without weights, so
/// that is how it stores a mesh that has none.
bool bound_only_to_root(const Model& model, std::span<const uint32_t> meshes);

/// The bones for a mesh that has no weights: those of the model's other meshes, or else every node that holds no mesh.
std::vector<uint8_t> bones_without_weights(const Model& model);

/// The nodes that move some other mesh, such as the body under a garment. A mesh on no bones but `ours` is a level of
/// detail.
std::vector<uint8_t> foreign_nodes(const Model& model, std::span<const uint32_t> paired, std::span<const uint8_t> ours);

/// Takes away the bones that carry nothing of ours and belong to another mesh: a rig's neck is no bone for its skirt.
void drop_foreign(const Model& model, std::span<const uint8_t> weighted, std::span<const uint8_t> foreign,
                  std::vector<uint8_t>& bones);

} // namespace bw
