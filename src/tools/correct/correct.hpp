// Correctives: a better deformation, fitted into shape keys that the bones drive.
#pragma once

#include "backend/machine.hpp"
#include "core/progress.hpp"
#include "solver/correctives/options.hpp"
#include "tools/solved.hpp"

namespace bw {

/// `reference`, if there is one, has the host's own positions for each of `list_poses`.
Solved correct(const Model& character, const Problem* reference, const CorrectOptions& options, bool with_report,
               const Machine& machine, const Progress& progress);

/// Reports plain skinning's gaps on the clips, and the joints that cause them.
Report find_joints(const Model& character, const Problem* reference, const CorrectOptions& options,
                   const Machine& machine, const Progress& progress);

/// The character with one clip, which has a keyframe at each second: the poses in which the two functions above need a
/// reference.
Model list_poses(const Model& character, const CorrectOptions& options, uint64_t memory_limit);

} // namespace bw
