// A bake's other meshes on the same bones: those that the user added, and a start's levels of detail.
#pragma once

#include "solver/decomposition/decompose.hpp"
#include "tools/bake/bake_job.hpp"

namespace bw {

/// Sets `job.target_meshes`. Refuses one that does not lie on the source; for a mesh of the start that is only a note.
void bind_target_meshes(BakeJob& job, std::span<const Vec3f> first_frame, Threads& threads);

/// One for each of the job's. It is empty for one that keeps its weights.
std::vector<Mesh> skin_target_meshes(const BakeJob& job, const Decomposition& solved, Motion& motion,
                                     const Machine& machine, const Progress& progress);

/// Puts those into the model, and returns their places there.
std::vector<size_t> add_target_meshes(const BakeJob& job, std::vector<Mesh> skinned, BakedModel& baked);

/// Also notes those that tear, which their gaps cannot show: what they are measured against tears too.
void measure_target_meshes(BakeJob& job, BakeResult& result, Threads& threads, const Progress& progress);

} // namespace bw
