#pragma once

#include "solver/decomposition/decompose.hpp"

namespace bw {

/// The baseline that a bake is set beside: bones glued to vertices that lie far apart, which move but do not rotate,
/// with weights by inverse squared distance.
Decomposition quick_method(Motion& motion, const SolveOptions& options, Threads& threads);

} // namespace bw
