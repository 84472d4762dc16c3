// Puts a solve's detail keys into its model, as shapes and as channels of amounts.
#pragma once

#include "tools/bake/bake_job.hpp"

namespace bw {

/// What a decomposition leaves for this.
struct SolvedDetail {
    DetailAmounts amounts; ///< on the job's keyframes
    std::vector<uint32_t> point_of_vertex;
    bool moves_normals; ///< whether the bind mesh may change
};

/// Gives the keys to the source's mesh, and to the first target meshes, which have these places in the model. A key
/// that changes nothing is left out.
void add_detail_keys(const BakeJob& job, SolvedDetail solved, std::span<const size_t> target_meshes, BakedModel& baked,
                     const Machine& machine, const Progress& progress);

/// If the start's mesh has detail keys, solves their amounts in the baked clips.
void key_start_detail(const BakeJob& job, BakedModel& baked, Threads& threads, const Progress& progress);

} // namespace bw
