#pragma once

#include "evaluate/report.hpp"
#include "solver/correctives/shapes.hpp"

namespace bw {

struct CorrectiveGaps {
    Gaps before, after;
    std::optional<MovedVerticesReport> moved; ///< empty if the shape keys move no vertex
    Vec3d low, high;
};

/// Plays every frame of the clips with the shape keys and without, and compares both with the reference.
CorrectiveGaps measure_correctives(const FitTask& task, const Reference& reference,
                                   std::span<const Corrective> correctives, double unit_mm, const Progress& progress);

/// The reference, the result and plain skinning, for the report's page. Empty if `bytes` is zero.
std::string preview_of(const FitTask& task, const Reference& reference, std::span<const Corrective> correctives,
                       double unit_mm, const Report& report, uint64_t bytes, const Progress& progress);

} // namespace bw
