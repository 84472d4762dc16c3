#pragma once

#include "evaluate/measure.hpp"
#include "geometry/bound_mesh.hpp"

namespace bw {

/// Between one of a model's meshes, and where the source's surface carries the mesh that it was made from.
Gaps measure_bound_mesh(const BoundMesh& bound, const Problem& problem, Frames& frames, const Model& model,
                        const Pairing& pairing, size_t mesh, Threads& threads, const Progress& progress);

} // namespace bw
