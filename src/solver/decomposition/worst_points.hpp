// The stages after the final weights. The poses were fitted to a sample, and only now is every point's gap known.
#pragma once

#include "solver/decomposition/final_weights.hpp"

namespace bw {

/// Gives the fit its final weights. Where a few points' gaps stand far out from the others', it takes those points into
/// its sample and goes on, with bones moved there if need be.
Solution solve_with_outliers(LevelFit& fit, size_t bones, const SolverContext& context, const Progress& progress);

/// Goes on from a solution of this fit, to bring the points' worst squared gaps within `limit`. The others' may rise.
Solution solve_towards_limit(LevelFit& fit, const Solution& from, float limit, size_t bones,
                             const SolverContext& context, const Progress& progress);

} // namespace bw
