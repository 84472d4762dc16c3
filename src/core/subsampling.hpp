// Choosing a few of many vertices or frames, the same on every run.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace bw {

/// At most `count` of the numbers below `vertices`, in an order that does not alias with the rows of a grid.
inline std::vector<uint32_t> scattered(size_t vertices, size_t count) {
    constexpr uint64_t prime = 2654435761;
    std::vector<uint32_t> chosen(std::min(count, vertices));
    for (size_t i = 0; i < chosen.size(); ++i) chosen[i] = uint32_t(i * prime % vertices);
    return chosen;
}

/// At most `count` of the numbers below `frames`, evenly spread.
inline std::vector<uint32_t> spread_frames(size_t frames, size_t count) {
    std::vector<uint32_t> chosen(std::min(count, frames));
    for (size_t i = 0; i < chosen.size(); ++i) chosen[i] = uint32_t((2 * i + 1) * frames / (2 * chosen.size()));
    return chosen;
}

} // namespace bw
