#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace bw {

/// The numbers below `count`, by rising `key(number)`.
template <class Key> std::vector<uint32_t> ranked(size_t count, const Key& key) {
    std::vector<uint32_t> order(count);
    std::iota(order.begin(), order.end(), 0U);
    std::ranges::stable_sort(order, {}, key);
    return order;
}

/// Interpolated between ranks. Reorders `values`.
inline double percentile(std::span<float> values, double percent) {
    const double rank = double(values.size() - 1) * percent / 100;
    const auto below = values.begin() + ptrdiff_t(rank);
    std::nth_element(values.begin(), below, values.end());
    const float above = below + 1 == values.end() ? *below : *std::min_element(below + 1, values.end());
    return *below + (double(above) - *below) * (rank - std::floor(rank));
}

} // namespace bw
