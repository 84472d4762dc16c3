// Correctives: a better deformation, fitted into shape keys that the bones drive.
#pragma once

#include "backend/machine.hpp"
#include "core/progress.hpp"
#include "solver/correctives/options.hpp"
#include "tools/solved.hpp"

namespace bw {

/// `target`, if there is one, has the host's own positions, as the options' `target_kind` says.
Solved correct(const Model& character, const Problem* target, const CorrectOptions& options, bool with_report,
               const Machine& machine, const Progress& progress);

/// Reports plain skinning's gaps on the clips, and the joints that cause them.
Report find_joints(const Model& character, const Problem* target, const CorrectOptions& options, const Machine& machine,
                   const Progress& progress);

/// The character with one clip, which has a keyframe at each second: the poses in which the two functions above need a
/// target of that kind.
Model list_poses(const Model& character, const CorrectOptions& options, uint64_t memory_limit);

/// Moves each frame of the character's posed vertices to its Delta Mush, as `correct` has it with these options.
void smooth_frames(const Model& character, std::span<Vec3f> frames, const CorrectOptions& options,
                   const Machine& machine, const Progress& progress);

} // namespace bw
