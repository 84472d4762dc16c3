#pragma once

#include <cstdint>

namespace bw {

/// A point on the curve of the worst gap against the number of bones.
struct GrowthStep {
    uint32_t bones;
    double worst_mm;
    bool measured; ///< else estimated on a sample of the vertices
};

} // namespace bw
