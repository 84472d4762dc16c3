// What a start's meshes give to a bake: its rest pose, its first weights, and other meshes to skin again.
#pragma once

#include "solver/decomposition/constraints.hpp"
#include "tools/bake/bake_inputs.hpp"

namespace bw {

/// Fills in the problem and the options from the start. Refuses weights that must stay and are over the limit.
void apply_start(BakeInputs& inputs);

WarmStart warm_start_of(const BakeInputs& inputs, const UnitSpace& space);

/// Flags the vertices that keep their weights. Empty if none does.
std::vector<uint8_t> locked_vertices(const Problem& problem);

/// What takes one of the start's other meshes to the world of the solve's rest pose.
Affine<double> bind_of_other_mesh(const Skeleton& skeleton, uint32_t mesh);

/// Refuses a start whose mesh is not this frame's: another unit, or another order of vertices.
void check_start_mesh(const BakeInputs& inputs, std::span<const Vec3f> frame);

} // namespace bw
