#pragma once

#include "solver/decomposition/final_weights.hpp"

namespace bw {

/// Tries a card's solution on the machine's reference backend, on a sample of the points and frames. Throws
/// `Unavailable` if the card measures other gaps there, if they are far larger than it said, or if the CPU finds far
/// better weights from the same start.
void check_on_cpu(const Solution& solution, const Alternation& alternation, const SolverContext& context);

} // namespace bw
