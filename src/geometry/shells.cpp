#include "geometry/shells.hpp"

#include <algorithm>

namespace bw {

Shells find_shells(const Lists& neighbours) {
    // Union-find, in one sweep through memory. Each point leads towards the lowest of its shell.
    Shells shells{std::vector<uint32_t>(neighbours.size()), 0};
    std::vector<uint32_t>& lower = shells.of_point;
    const auto lowest = [&](uint32_t point) {
        for (; lower[point] != point; point = lower[point]) lower[point] = lower[lower[point]];
        return point;
    };
    for (uint32_t point = 0; point < neighbours.size(); ++point) {
        uint32_t own = lower[point] = point;
        for (const uint32_t other : neighbours[point]) {
            if (other > point) continue;
            const uint32_t theirs = lowest(other);
            lower[std::max(own, theirs)] = std::min(own, theirs);
            own = std::min(own, theirs);
        }
    }
    for (uint32_t point = 0; point < lower.size(); ++point)
        lower[point] = lower[point] == point ? shells.count++ : lower[lower[point]];
    return shells;
}

} // namespace bw
