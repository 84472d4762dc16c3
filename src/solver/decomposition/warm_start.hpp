// The warm start that takes the place of the coarse solve, when the artist has given bones and weights.
#pragma once

#include "solver/decomposition/constraints.hpp"
#include "solver/decomposition/fine_solve.hpp"

namespace bw {

/// Vertices that must keep different weights are two points, even if they touch on every frame. Or the bone of a brick
/// within a wall could have too few points left to be fitted to. `given` may be null.
KeptApart locked_apart(const WarmStart* given);

/// The weights of the points that must keep theirs, as `Surface::locked` holds them.
Skin locked_weights(const WarmStart& given, const Surface& surface, size_t influences);

/// Gives each locked vertex its own weights back, bit for bit.
void restore_locked(const WarmStart& given, Skin& skin);

/// Refines what is not locked on every frame, and adds `new_bones`.
LevelFit solve_from_warm_start(const WarmStart& given, size_t new_bones, const SolverContext& context,
                               const Progress& progress);

} // namespace bw
