#pragma once

#include "solver/decomposition/final_weights.hpp"

namespace bw {

/// Tries a card's solution on the machine's reference backend, on a sample of the points and frames. Throws
/// `Unavailable` if its gaps there are far larger than the card said, or if one more step makes them far smaller.
void check_on_cpu(const Solution& solution, const SolverContext& context);

} // namespace bw
