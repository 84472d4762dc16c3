// A host's own reference for Correctives: checked against the character, and matched to its vertices.
#pragma once

#include "backend/machine.hpp"
#include "geometry/reference.hpp"
#include "solver/correctives/training_set.hpp"

namespace bw {

/// Refuses a paired target whose clips are not the character's, or not as long.
void check_target_clips(const Problem& target, const Model& character);

/// Fetches its frames, which `held` then owns. Refuses a target that is not of this character in these poses.
GivenFrames read_target(const Problem& target, const WeldedMesh& body, const TrainingSet& training,
                        const CorrectOptions& options, std::optional<Frames>& held, Notes& notes,
                        const Machine& machine, const Progress& progress);

} // namespace bw
