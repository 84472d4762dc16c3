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

/// As `std::nth_element`, which spends most of its time on mispredicted branches. This partitions without any.
inline void select_rank(std::span<float> values, size_t rank) {
    constexpr size_t few = 16;
    constexpr int most_partitions = 48; // an unlucky order, or many equal values, is left to the library
    for (int i = 0; i < most_partitions && values.size() > few; ++i) {
        const float a = values[values.size() / 4], b = values[values.size() / 2], c = values[values.size() / 4 * 3];
        const float pivot = std::max(std::min(a, b), std::min(std::max(a, b), c));
        size_t below = 0;
        for (float& value : values) {
            std::swap(value, values[below]);
            below += size_t(values[below] < pivot);
        }
        if (below == 0) break;
        values = rank < below ? values.first(below) : values.subspan(below);
        rank -= rank < below ? 0 : below;
    }
    std::nth_element(values.begin(), values.begin() + ptrdiff_t(rank), values.end());
}

/// Where a percentile lies among that many values in rising order, counted from zero.
inline double rank_of_percentile(size_t count, double percent) { return double(count - 1) * percent / 100; }

/// The value at a rank, interpolated between whole ones. Reorders `values`.
inline double value_at_rank(std::span<float> values, double rank) {
    select_rank(values, size_t(rank));
    const auto below = values.begin() + ptrdiff_t(rank);
    const float above = below + 1 == values.end() ? *below : *std::min_element(below + 1, values.end());
    return *below + (double(above) - *below) * (rank - std::floor(rank));
}

/// Reorders `values`.
inline double percentile(std::span<float> values, double percent) {
    return value_at_rank(values, rank_of_percentile(values.size(), percent));
}

} // namespace bw
