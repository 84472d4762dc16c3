// The search for the fewest bones that keep the worst gap within a limit.
#pragma once

#include "solver/decomposition/decompose.hpp"
#include "solver/decomposition/final_weights.hpp"

namespace bw {

/// A plain solve in its stages, so that the search can give up on a number of bones after the first.
struct SolveStages {
    std::function<LevelFit(uint32_t bones, const Progress&)> place_bones; ///< the coarse solve, with that many new ones
    std::function<Solution(LevelFit&, const Progress&)> finish;
    std::function<Decomposition(Solution)> to_vertices;
};

/// The number of bones that such a search tries first.
uint32_t first_bones(const SolveOptions& options, const Shells& shells);

/// Tries numbers of bones up to `cap`. If even that many miss the limit, this gives the closest result that it
/// measured.
Decomposition search_bone_count(uint32_t cap, const SolveStages& stages, const SolverContext& context,
                                const Constraints& constraints, const Progress& progress);

} // namespace bw
