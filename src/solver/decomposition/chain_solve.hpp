// The coarse solve of chains, which decides how many there are and where they lie.
#pragma once

#include "skeleton/body_axes.hpp"
#include "solver/chains/layout.hpp"
#include "solver/decomposition/fine_solve.hpp"
#include "solver/decomposition/hold.hpp"

namespace bw {

struct ChainFit {
    LevelFit fit;
    ChainLayout layout; ///< its weights are of the coarse sample
};

/// There are none if the whole mesh is held.
ChainFit solve_chains(const Hold& hold, const BodyAxes& axes, const SolverContext& context, const Progress& progress);

} // namespace bw
