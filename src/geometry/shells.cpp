#include "geometry/shells.hpp"

#include <algorithm>

#include "core/large_array.hpp"

namespace bw {

// Union-find, in which each point leads towards the lowest of its shell. Tiles of points are joined within themselves
// in parallel, and then to each other.
Shells find_shells(const Lists& neighbours, Threads& threads) {
    constexpr uint32_t tile = 1 << 17;
    Shells shells{large_array<uint32_t>(neighbours.size(), threads), 0};
    std::vector<uint32_t>& lower = shells.of_point;
    const auto lowest = [&](uint32_t point) {
        for (; lower[point] != point; point = lower[point]) lower[point] = lower[lower[point]];
        return point;
    };
    // Joins a point to its neighbours from `first` up to itself. Returns whether it has any before those.
    const auto join = [&](uint32_t point, size_t first) {
        bool has_earlier = false;
        uint32_t own = lowest(point);
        for (const uint32_t other : neighbours[point]) {
            has_earlier = has_earlier || other < first;
            if (other < first || other > point) continue;
            const uint32_t theirs = lowest(other);
            lower[std::max(own, theirs)] = std::min(own, theirs);
            own = std::min(own, theirs);
        }
        return has_earlier;
    };

    std::vector<uint8_t> leaves_tile(lower.size());
    threads.tiles(lower.size(), tile, [&](size_t begin, size_t end, unsigned) {
        for (auto point = uint32_t(begin); point < end; ++point) {
            lower[point] = point;
            leaves_tile[point] = uint8_t(join(point, begin));
        }
    });
    for (uint32_t point = tile; point < lower.size(); ++point)
        if (leaves_tile[point] != 0) join(point, 0);
    for (uint32_t point = 0; point < lower.size(); ++point)
        lower[point] = lower[point] == point ? shells.count++ : lower[lower[point]];
    return shells;
}

Shells find_shells(const Lists& neighbours) {
    Threads one(1);
    return find_shells(neighbours, one);
}

} // namespace bw
