// Where helper bones go in a pose, given the weights.
#pragma once

#include "solver/refit/refit.hpp"

namespace bw {

/// Moves the nodes of `fitted` from `first` on, in each pose, to bring its skin nearest to the task's reference there.
/// They start from where the poses have them, and each pose is solved on its own.
void pose_helpers(const RefitTask& task, const Model& fitted, size_t first, std::span<ModelPose> poses,
                  Threads& threads);

/// Gives each pose the nodes of `fitted` that it lacks, at rest.
void extend_poses(const Model& fitted, std::span<ModelPose> poses);

} // namespace bw
