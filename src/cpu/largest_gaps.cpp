#include "cpu/largest_gaps.hpp"

#include <array>

#include "backend/frame_figures.hpp"
#include "core/statistics.hpp"
#include "core/subsampling.hpp"

namespace bw::cpu {

void LargestGaps::reset(float threshold) {
    threshold_ = threshold;
    above_.clear();
    equal_ = 0;
}

void LargestGaps::add(const float* gaps, size_t count, size_t stride) {
    const float threshold = threshold_;
    std::array<float, 512> kept; // NOLINT(cppcoreguidelines-pro-type-member-init): only what is written is read
    for (size_t first = 0; first < count; first += kept.size()) {
        size_t reaching = 0;
        for (size_t i = first; i < std::min(count, first + kept.size()); ++i) { // no branch to mispredict
            kept[reaching] = gaps[i * stride];
            reaching += size_t(gaps[i * stride] >= threshold);
        }
        const auto end = std::remove(kept.begin(), kept.begin() + reaching, threshold);
        above_.insert(above_.end(), kept.begin(), end);
        equal_ += size_t(kept.begin() + reaching - end);
    }
}

void LargestGaps::add(const LargestGaps& other) {
    above_.insert(above_.end(), other.above_.begin(), other.above_.end());
    equal_ += other.equal_;
}

std::optional<float> LargestGaps::typical(size_t vertices) {
    const double rank = rank_of_percentile(vertices, typical_percent) - double(vertices - above_.size());
    if (rank < -double(equal_)) return std::nullopt;
    if (rank <= -1) return threshold_;
    above_.push_back(threshold_); // it stands for the next gap down
    return float(value_at_rank(above_, rank + 1));
}

float LargestGaps::threshold_for_all() {
    constexpr double standard_errors = 4;
    if (above_.empty()) return no_threshold; // none of the gaps was a number
    const double error = std::sqrt(typical_percent * (100 - typical_percent) / double(above_.size()));
    const auto rank =
        size_t(rank_of_percentile(above_.size(), std::max(0.0, typical_percent - standard_errors * error)));
    select_rank(above_, rank);
    return above_[rank];
}

std::vector<uint32_t> threshold_sample(size_t vertices) {
    constexpr size_t least = 256, most = 2048;
    if (vertices <= 4 * least) return {};
    std::vector<uint32_t> sample = scattered(vertices, std::clamp(vertices / 32, least, most));
    std::ranges::sort(sample);
    return sample;
}

} // namespace bw::cpu
