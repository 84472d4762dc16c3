#pragma once

#include "solver/correctives/patches.hpp"

namespace bw {

/// Refuses a job that would not fit, from the number of its poses alone: before any is played.
void require_room_for_poses(const Model& character, const CorrectOptions& options, uint64_t limit);

/// The same for all the poses at once, as a clip.
void require_room_to_list(const Model& character, const TrainingSet& training, uint64_t limit);

struct CorrectSizes {
    const WeldedMesh& body;
    const TrainingSet& training;
    std::span<const Patch> patches;
    const CorrectOptions& options;
    size_t target_vertices; ///< zero with no target
    size_t lanes;
    size_t threads;
};

/// The most that the job will take, in bytes. Refuses more than `limit`, and says what to lower.
uint64_t require_room(const CorrectSizes& job, uint64_t limit);

} // namespace bw
