// Fits chains as spring bones. It alternates between the springs' settings, and the weights and the rest pose with
// which their motion comes closest.
#pragma once

#include "solver/decomposition/chain_solve.hpp"
#include "solver/decomposition/final_weights.hpp"
#include "solver/springs/spring_scene.hpp"

namespace bw {

/// Replaces the chains' fit with one whose poses are the springs', and fixed. The driver has no outputs yet, and of
/// each joint's rest pose only its place.
std::shared_ptr<const GarmentDriver> solve_springs(ChainFit& chains, const SpringScene& scene,
                                                   const SolverContext& context, const Progress& progress);

/// The weights of every point, for such a fit.
Solution spring_weights(Alternation& alternation, const SolverContext& context, const Progress& progress);

} // namespace bw
