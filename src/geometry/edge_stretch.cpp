#include "geometry/edge_stretch.hpp"

#include <algorithm>
#include <atomic>

#include "core/large_array.hpp"

namespace bw {
namespace {

constexpr float most_stretch = 1.45F;
constexpr double tolerated_edges = 0.006; // as a fraction of all
constexpr int most_smoothing_passes = 40;

} // namespace

void limit_stretch(const Surface& surface, std::span<const Vec3f> rest, std::vector<Vec3f>& offsets, Threads& threads,
                   std::span<const uint32_t> pinned) {
    const auto pin = [&] {
        for (const uint32_t point : pinned) offsets[point] = Vec3f::zero();
    };
    pin();
    std::vector<Vec3f> smoothed = large_array<Vec3f>(offsets.size(), threads);
    for (int pass = 0; pass < most_smoothing_passes; ++pass) {
        std::atomic<size_t> strained_edges = 0;
        threads.tiles(surface.size(), 1024, [&](size_t begin, size_t end, unsigned) {
            size_t strained_here = 0;
            for (size_t point = begin; point < end; ++point) {
                Vec3f sum = Vec3f::zero();
                size_t strained = 0;
                for (const uint32_t other : surface.neighbours[point]) {
                    const Vec3f edge = rest[surface.vertex_of_point[other]] - rest[surface.vertex_of_point[point]];
                    const Vec3f change = offsets[other] - offsets[point];
                    const float before = squared(edge), after = squared(edge + change);
                    if (before == 0 || larger(before, after) <= most_stretch * most_stretch * smaller(before, after))
                        continue;
                    sum += change;
                    ++strained;
                }
                smoothed[point] = offsets[point] + sum * ratio(0.25F, float(strained));
                strained_here += strained;
            }
            strained_edges += strained_here;
        });
        if (double(strained_edges) <= tolerated_edges * double(surface.neighbours.items.size())) return;
        offsets.swap(smoothed);
        pin();
    }
}

void restore_lengths(const Lists& neighbours, std::span<const float> lengths, std::vector<Vec3f>& positions,
                     Threads& threads) {
    constexpr int passes = 12;
    constexpr float tolerance = 1.05F; // edges that were held to their exact lengths would buckle a smooth surface
    std::vector<Vec3f> moved(positions.size());
    for (int pass = 0; pass < passes; ++pass) {
        threads.each(positions.size(), 1024, [&](size_t point) {
            Vec3f sum = Vec3f::zero();
            for (uint32_t i = neighbours.starts[point]; i < neighbours.starts[point + 1]; ++i) {
                const Vec3f edge = positions[neighbours.items[i]] - positions[point];
                const float now = length(edge);
                sum += edge * ratio(now - std::clamp(now, lengths[i] / tolerance, lengths[i] * tolerance), now);
            }
            moved[point] = positions[point] + sum * (1 / float(neighbours[point].size() + 1));
        });
        positions.swap(moved);
    }
}

} // namespace bw
