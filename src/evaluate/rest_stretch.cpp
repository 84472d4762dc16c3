#include "evaluate/rest_stretch.hpp"

#include <array>
#include <utility>

#include "core/statistics.hpp"

namespace bw {
namespace {

/// Calls `visit(corner, from, to)` for each side of some faces.
template <class Visit> void for_each_side(const Lists& faces, size_t begin, size_t end, const Visit& visit) {
    for (size_t face = begin; face < end; ++face) {
        uint32_t from = faces[face].back();
        for (uint32_t corner = faces.starts[face]; corner < faces.starts[face + 1]; ++corner)
            visit(corner, std::exchange(from, faces.items[corner]), faces.items[corner]);
    }
}

} // namespace

double rest_stretch(const Problem& problem, Frames& frames, std::span<const Vec3f> bind_mesh, Threads& threads,
                    Accelerator* accelerator) {
    const Lists& faces = *problem.faces;
    if (faces.size() == 0) return 1;

    SideRanges ranges = accelerator != nullptr ? accelerator->side_ranges(faces, frames) : SideRanges();
    std::vector<float>&shortest = ranges.shortest, &longest = ranges.longest;
    shortest.resize(faces.items.size(), 1e38F);
    longest.resize(faces.items.size());
    const auto widen = [&](std::span<const Vec3f* const> meshes) {
        threads.tiles(faces.size(), 512, [&](size_t begin, size_t end, unsigned) {
            for (const Vec3f* positions : meshes)
                for_each_side(faces, begin, end, [&](uint32_t side, uint32_t from, uint32_t to) {
                    const float square = squared(positions[to] - positions[from]);
                    shortest[side] = smaller(shortest[side], square);
                    longest[side] = larger(longest[side], square);
                });
        });
    };
    if (accelerator == nullptr) frames.for_each_group([&](const FrameGroup& group) { widen(group.positions); });
    if (!problem.rest.empty()) widen(std::array{problem.rest.data()});

    // Lengths count as at least a thousandth of the mean, or an edge of no length would be stretched without end.
    double sum = 0;
    for (size_t side = 0; side < longest.size(); ++side) sum += std::sqrt(shortest[side]) + std::sqrt(longest[side]);
    const float floor = larger(1e-36F, float(std::pow(1e-3 * sum / double(2 * longest.size()), 2)));

    std::vector<float>& factors = longest;
    for_each_side(faces, 0, faces.size(), [&](uint32_t side, uint32_t from, uint32_t to) {
        const float square = larger(floor, squared(bind_mesh[to] - bind_mesh[from]));
        factors[side] =
            std::sqrt(larger(square / larger(floor, longest[side]), larger(floor, shortest[side]) / square));
    });
    return std::max(1.0, percentile(factors, 99));
}

} // namespace bw
