// The search for the fewest bones that keep the worst gap within a limit. One solve gains and loses bones as it goes.
#pragma once

#include "solver/decomposition/decompose.hpp"
#include "solver/decomposition/fine_solve.hpp"

namespace bw {

/// The number of bones for the coarse solve of such a search.
uint32_t first_bones(const SolveOptions& options, const Shells& shells);

/// Goes on from a coarse fit, up to the options' bones. `to_vertices` completes a solution. If even the most bones miss
/// the limit, this gives the closest of those that were measured.
Decomposition grow(LevelFit coarse, const SolverContext& context,
                   const std::function<Decomposition(Solution)>& to_vertices, const Constraints& constraints,
                   const Progress& progress);

} // namespace bw
