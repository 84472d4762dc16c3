// Helper bones: new bones, free to move in every pose, that close what the character's own leave of a gap.
#pragma once

#include "skeleton/bone.hpp"
#include "solver/refit/refit.hpp"

namespace bw {

/// Adds at most `count` to `fitted`, and their best motion to `poses`. Each is a last joint of every skin that has its
/// parent. They have no weights or keyframes yet.
std::vector<Bone> add_helpers(const RefitTask& task, size_t count, Model& fitted, std::span<ModelPose> poses,
                              Threads& threads, const Progress& progress);

/// The most that this takes beside the task, in bytes.
double helper_bytes(const Model& character, size_t count, size_t poses);

} // namespace bw
