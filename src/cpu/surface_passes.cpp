// The passes that describe the source before a solve.
#include "core/gather.hpp"
#include "cpu/cpu_passes.hpp"

namespace bw::cpu {

std::vector<std::optional<Box>> CpuPasses::boxes(const FrameGroup& group, size_t vertices) {
    std::vector<std::optional<Box>> boxes(group.positions.size());
    threads_.each(boxes.size(), 1, [&](size_t i) { boxes[i] = box_of({group.positions[i], vertices}); });
    return boxes;
}

std::vector<TrajectoryFeatures> CpuPasses::features(Frames& frames, const UnitSpace& space, std::span<const Vec3f> rest,
                                                    const TimeCurves& curves) {
    constexpr size_t tile = 256, count = TimeCurves::ColsAtCompileTime;
    using Tile = Eigen::Array<float, Eigen::Dynamic, 1, 0, 3 * tile>;
    std::vector<TrajectoryFeatures> features = large_array<TrajectoryFeatures>(rest.size(), threads_);

    frames.for_each_group([&](const FrameGroup& group) {
        threads_.tiles(features.size(), tile, [&](size_t begin, size_t end, unsigned) {
            const auto numbers = Eigen::Index(3 * (end - begin));
            std::array<Tile, count> sums;
            sums.fill(Tile::Zero(numbers));
            std::array<Vec3f, tile> moves;
            for (size_t i = 0; i < group.positions.size(); ++i) {
                const size_t frame = group.first + i;
                const Vec3f origin = space.origins[frame];
                for (size_t v = begin; v < end; ++v) moves[v - begin] = group.positions[i][v] - origin;
                for (size_t k = 0; k < count; ++k)
                    sums[k] += Eigen::Map<const Tile>(&moves[0].x, numbers) *
                               (curves(Eigen::Index(frame), Eigen::Index(k)) * space.scale);
            }

            const Eigen::RowVector4f of_rest =
                curves.middleRows(Eigen::Index(group.first), Eigen::Index(group.positions.size())).colwise().sum();
            for (size_t v = begin; v < end; ++v) {
                const Eigen::Map<const Eigen::Array3f> place(&rest[v].x);
                if (group.first == 0) features[v] << place, Eigen::Array<float, 13, 1>::Zero();
                for (int k = 0; k < int(count); ++k)
                    features[v].segment<3>(3 + 3 * k) +=
                        sums[size_t(k)].segment<3>(Eigen::Index(3 * (v - begin))) - place * of_rest[k];
            }
        });
    });
    return features;
}

std::vector<uint8_t> CpuPasses::separating(Frames& frames, std::span<const VertexPair> pairs, float scale,
                                           float tolerance) {
    std::vector<uint8_t> separates(pairs.size());
    frames.for_each_group([&](const FrameGroup& group) {
        threads_.tiles(pairs.size(), 512, [&](size_t begin, size_t end, unsigned) {
            for (const Vec3f* positions : group.positions) {
                for (size_t i = begin; i < end; ++i) {
                    const Vec3f apart = (positions[pairs[i].vertex] - positions[pairs[i].original]) * scale;
                    separates[i] |= uint8_t(squared(apart) > tolerance * tolerance);
                }
            }
        });
    });
    return separates;
}

Lists CpuPasses::neighbours(const Lists& faces, std::span<const uint32_t> point_of_vertex, size_t points) {
    const Lists faces_at = collect_in_parallel(points, faces.size(), threads_, [&](uint32_t face, const auto& add) {
        for (const uint32_t corner : faces[face]) add(point_of_vertex[corner], face);
    });
    return gather_neighbours(points, threads_, [&](uint32_t point, const auto& add) {
        for (const uint32_t face : faces_at[point]) {
            uint32_t from = point_of_vertex[faces[face].back()];
            for (const uint32_t corner : faces[face]) {
                const uint32_t to = point_of_vertex[corner];
                if (from == point || to == point) add(from == point ? to : from);
                from = to;
            }
        }
    });
}

} // namespace bw::cpu
