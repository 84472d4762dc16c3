// A frame's typical gap, found exactly without holding all its gaps: only those above a threshold are kept.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace bw::cpu {

/// One frame's gaps above a threshold, and the count of those that equal it.
class LargestGaps {
public:
    /// Below every gap.
    static constexpr float no_threshold = -1;

    /// Forgets the gaps.
    void reset(float threshold);
    [[nodiscard]] float threshold() const { return threshold_; }

    /// Takes `count` gaps that lie `stride` apart.
    void add(const float* gaps, size_t count, size_t stride);
    /// The other must have the same threshold.
    void add(const LargestGaps& other);

    /// The `typical_percent` percentile of all the frame's `vertices` gaps. Empty if the threshold was too high.
    std::optional<float> typical(size_t vertices);

    /// If all the gaps of a sample of the vertices were kept: a threshold that is most unlikely to be too high.
    float threshold_for_all();

private:
    float threshold_ = no_threshold;
    std::vector<float> above_;
    size_t equal_ = 0;
};

/// The vertices, rising, whose gaps set the thresholds for a mesh. None in a small one, whose gaps are all kept.
std::vector<uint32_t> threshold_sample(size_t vertices);

} // namespace bw::cpu
