#include "cpu/edge_lengths.hpp"

#include <utility>

#include <Eigen/Core>

#include "core/large_array.hpp"
#include "core/statistics.hpp"

namespace bw::cpu {
namespace {

constexpr size_t faces_per_task = 2048;

/// Calls `visit(side, from, to)` for each side of some faces.
template <class Visit> void for_each_side(const Lists& faces, size_t begin, size_t end, const Visit& visit) {
    for (size_t face = begin; face < end; ++face) {
        uint32_t from = faces[face].back();
        for (uint32_t corner = faces.starts[face]; corner < faces.starts[face + 1]; ++corner)
            visit(corner, std::exchange(from, faces.items[corner]), faces.items[corner]);
    }
}

} // namespace

EdgeLengths::EdgeLengths(const Lists& faces, Threads& threads)
    : faces_(faces), threads_(threads), shortest_(large_room<float>(faces.items.size(), threads)),
      longest_(large_array<float>(faces.items.size(), threads)) {
    shortest_.resize(faces.items.size(), SquaredRange().shortest);
}

void EdgeLengths::widen(size_t side, float shortest, float longest) {
    shortest_[side] = smaller(shortest_[side], shortest);
    longest_[side] = larger(longest_[side], longest);
}

void EdgeLengths::widen(const MeshTile& tile, const float* side_ranges, size_t lanes) {
    using Four = Eigen::Map<const Eigen::Array4f, Eigen::Aligned16>;
    const auto take = [&](size_t side, size_t side_of_triangle) {
        const float* range = side_ranges + 2 * side_of_triangle * lanes;
        Eigen::Array4f shortest = Four(range), longest = Four(range + lanes);
        for (size_t lane = 4; lane < lanes; lane += 4) {
            shortest = shortest.min(Four(range + lane));
            longest = longest.max(Four(range + lanes + lane));
        }
        widen(side, shortest.minCoeff(), longest.maxCoeff());
    };
    for (const uint32_t face : tile.own_faces) { // a fan's inner edges are no sides
        const uint32_t first = faces_.starts[face], end = faces_.starts[face + 1];
        take(first + 1, 1);
        for (uint32_t corner = first + 2; corner < end; ++corner, side_ranges += 6 * lanes) {
            take(corner, 2);
            if (corner + 1 == end) take(first, 0);
        }
    }
}

double EdgeLengths::rest_stretch(std::span<const Vec3f> rest, std::span<const Vec3f> bind_mesh) && {
    std::vector<double> sums((faces_.size() + faces_per_task - 1) / faces_per_task);
    threads_.tiles(faces_.size(), faces_per_task, [&](size_t begin, size_t end, unsigned) {
        double sum = 0;
        for_each_side(faces_, begin, end, [&](uint32_t side, uint32_t from, uint32_t to) {
            if (!rest.empty()) widen(side, squared(rest[to] - rest[from]), squared(rest[to] - rest[from]));
            sum += range_of(side).sum_of_lengths();
        });
        sums[begin / faces_per_task] = sum;
    });
    const float least = least_squared_length(std::accumulate(sums.begin(), sums.end(), 0.0), longest_.size());

    std::vector<float>& factors = longest_;
    threads_.tiles(faces_.size(), faces_per_task, [&](size_t begin, size_t end, unsigned) {
        for_each_side(faces_, begin, end, [&](uint32_t side, uint32_t from, uint32_t to) {
            factors[side] = stretch_factor(squared(bind_mesh[to] - bind_mesh[from]), range_of(side), least);
        });
    });
    return percentile(factors, stretch_percent);
}

} // namespace bw::cpu
