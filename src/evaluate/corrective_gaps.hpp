#pragma once

#include "evaluate/report.hpp"
#include "solver/correctives/prune.hpp"
#include "solver/correctives/shapes.hpp"

namespace bw {

struct CorrectiveGaps {
    Gaps before, after;
    std::optional<MovedVerticesReport> moved; ///< empty if the shape keys move no vertex
    Vec3d low, high;
    double mean_active = 0; ///< how many shape keys are on at once
    size_t most_active = 0;
};

/// Plays every frame of the clips with the shape keys and without, and compares both with the reference.
CorrectiveGaps measure_correctives(const FitTask& task, const Reference& reference,
                                   std::span<const Corrective> correctives, double unit_mm, const Progress& progress);

/// The gaps with each of the ranking's subsets, on a sample of the frames. They are scaled by how far that sample is
/// off with plain skinning, whose gaps over all are `before`.
std::vector<KeyStep> estimate_key_curve(const FitTask& task, const Reference& reference, const Ranking& ranking,
                                        const Gaps& before, const Progress& progress);

/// The reference, the result and plain skinning, for the report's page. Empty if `bytes` is zero.
std::string preview_of(const FitTask& task, const Reference& reference, std::span<const Corrective> correctives,
                       double unit_mm, const Report& report, uint64_t bytes, const Progress& progress);

} // namespace bw
