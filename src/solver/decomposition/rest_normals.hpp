#pragma once

#include "solver/decomposition/decompose.hpp"

namespace bw {

/// The rest normals that, skinned, come closest to the source's. An engine rotates a normal with the bones alone, and
/// misses the tilt that changing weights give the surface; these carry that tilt's mean.
std::vector<Vec3f> solve_rest_normals(const Motion& motion, const Lists& faces, const Decomposition& solved,
                                      Threads& threads, const Progress& progress);

} // namespace bw
