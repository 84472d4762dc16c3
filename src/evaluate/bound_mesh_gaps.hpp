#pragma once

#include "evaluate/measure.hpp"
#include "geometry/bound_mesh.hpp"

namespace bw {

/// The gaps between one of the model's meshes and the target mesh that it was made from, as the source's surface
/// carries that.
Gaps measure_bound_mesh(const BoundMesh& bound, const Problem& problem, Frames& frames, const Model& model,
                        const Pairing& pairing, size_t mesh, Threads& threads, const Progress& progress);

} // namespace bw
