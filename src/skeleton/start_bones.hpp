// Whose bones a start's nodes are. Sets of nodes are flags.
#pragma once

#include "model/model.hpp"

namespace bw {

std::vector<uint32_t> with_skin(const Model& model, std::vector<uint32_t> meshes);

/// The meshes' joints, less those above all that are `weighted`; or with no weights, less the one that the mesh was
/// parked on.
std::vector<uint8_t> joints_below_root(const Model& model, std::span<const uint32_t> meshes,
                                       std::span<const uint8_t> weighted);

/// glTF cannot have bones without weights, so such a mesh comes hung wholly on a root that is above them all.
bool parked_on_root(const Model& model, std::span<const uint32_t> meshes);

/// With no weights to go by: the bones of its other meshes, or else every node that holds no mesh.
std::vector<uint8_t> bones_without_weights(const Model& model);

/// What moves some other mesh, such as the body under a garment. A mesh on no bones but `ours` is a level of detail.
std::vector<uint8_t> foreign_nodes(const Model& model, std::span<const uint32_t> paired, std::span<const uint8_t> ours);

/// Takes away the bones that carry nothing of ours and belong to another mesh: a rig's neck is no bone for its skirt.
void drop_foreign(const Model& model, std::span<const uint8_t> weighted, std::span<const uint8_t> foreign,
                  std::vector<uint8_t>& bones);

} // namespace bw
