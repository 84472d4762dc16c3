// Weights for a target mesh, on bones that are already solved.
#pragma once

#include "geometry/bound_mesh.hpp"
#include "model/model.hpp"
#include "solver/decomposition/decompose.hpp"

namespace bw {

/// The mesh with weights on the decomposition's bones, and no joints yet. It moves with the rest pose, if that was
/// solved. `rest` is the source's rest pose as it was given.
Mesh skin_bound_mesh(const BoundMesh& bound, const Decomposition& solved, Motion& motion, std::span<const Vec3f> rest,
                     size_t batch_points, const Machine& machine, const Progress& progress);

} // namespace bw
