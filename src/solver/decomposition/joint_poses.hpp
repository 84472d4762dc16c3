// The first poses of bones that hang from each other, and how stiff their joints are.
#pragma once

#include "solver/decomposition/level.hpp"

namespace bw {

/// About the error of chains on cloth, in unit space.
constexpr float usual_chain_error = 1e-4F;

/// For `PoseStep`, in a fit with that many bones and that error.
ChainStiffness chain_stiffness(const Level& level, size_t bones, float error);

/// Gives each bone that is not fixed a rigid fit, and if there are joints, solves the poses with those shut. `error` is
/// about what the fit will have.
void fit_rigid_and_joints(const Level& level, float error);

/// A chain under crumpled cloth can buckle either way, and would flip between frames that chose differently. This
/// solves each frame again from the joints of those beside it, and keeps what fits well and turns least. It does
/// nothing unless the level has joints, and every frame.
void match_neighbouring_frames(const Level& level, const PoseStep& step);

} // namespace bw
