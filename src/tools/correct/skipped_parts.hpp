// The parts that an artist keeps out of the correction, such as armour or the face.
#pragma once

#include "geometry/welded_mesh.hpp"
#include "solver/correctives/options.hpp"

namespace bw {

/// How much of the correction each point gets: none in a skipped part, and more with each ring of points around it.
/// Empty if nothing is skipped. `deformer` has its smoothing chosen. Refuses a mesh or a vertex that does not exist.
std::vector<float> correction_strengths(const WeldedMesh& body, const CorrectOptions& options,
                                        const Deformer& deformer);

} // namespace bw
