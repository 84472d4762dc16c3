#include "solver/rest_frame.hpp"

#include <array>

#include "core/faces.hpp"
#include "core/statistics.hpp"
#include "core/subsampling.hpp"
#include "geometry/shells.hpp"
#include "geometry/welding.hpp"
#include "solver/decomposition/trajectory_features.hpp"

namespace bw {
namespace {

constexpr size_t compared_triangles = 512, compared_frame_count = 24;

using Corners = std::array<uint32_t, 3>;

/// Loose points have only their distances from each other to show a collapse.
std::vector<Corners> some_triangles(const Lists& faces, size_t vertices) {
    std::vector<Corners> triangles;
    for (const uint32_t face : scattered(faces.size(), compared_triangles))
        if (faces[face].size() >= 3) triangles.push_back({faces[face][0], faces[face][1], faces[face][2]});
    if (!triangles.empty()) return triangles;
    const std::vector<uint32_t> points = scattered(vertices, compared_triangles);
    for (size_t i = 2; i < points.size(); ++i) triangles.push_back({points[i - 2], points[i - 1], points[i]});
    return triangles;
}

std::vector<float> areas_of(std::span<const Corners> triangles, const Vec3f* positions) {
    std::vector<float> areas;
    for (const auto& [a, b, c] : triangles) areas.push_back(float(length(as<double>(face_normal(positions, a, b, c)))));
    return areas;
}

/// A triangle's areas over time.
struct UsualArea {
    float lower; ///< the lower quartile
    float upper; ///< well above the median, since a piece may be hidden at a point for most of a clip
};

/// The mean of `value(area, usual)`, over the triangles that have a usual area.
template <class Value>
float mean_over(std::span<const float> areas, std::span<const UsualArea> usual, const Value& value) {
    float sum = 0, count = 0;
    for (size_t i = 0; i < areas.size(); ++i) {
        if (usual[i].upper == 0) continue;
        sum += value(areas[i], usual[i]);
        ++count;
    }
    return ratio(sum, count);
}

/// A mesh that swells all through its clip is not collapsed at first: bones follow it best from where it is small.
float collapse(float area, const UsualArea& usual) {
    return area < 1e-3F * usual.upper ? 10.0F : area < 0.25F * usual.lower ? 1.0F : 0.0F;
}

float distortion(float area, const UsualArea& usual) {
    return std::abs(std::log(std::clamp(area / usual.upper, 1e-4F, 1e4F)));
}

/// For each shell, the sum of the lengths of an edge at each of its points.
std::vector<float> shell_sizes(const Surface& surface, const Shells& shells, const Vec3f* positions) {
    std::vector<float> sizes(shells.count);
    for (size_t point = 0; point < surface.size(); ++point)
        if (const auto neighbours = surface.neighbours[point]; !neighbours.empty())
            sizes[shells.of_point[point]] +=
                length(positions[surface.vertex_of_point[point]] - positions[surface.vertex_of_point[neighbours[0]]]);
    return sizes;
}

} // namespace

RestComparison compare_with_frames(std::span<const Vec3f> rest, const Lists& faces, const Frames& frames,
                                   std::span<const uint32_t> candidates, Threads& threads) {
    const std::vector<Corners> triangles = some_triangles(faces, rest.size());
    std::vector<uint32_t> chosen = spread_frames(candidates.size(), compared_frame_count);
    for (uint32_t& frame : chosen) frame = candidates[frame];
    std::vector<std::vector<float>> areas(chosen.size());
    frames.subset(chosen).for_each_group([&](const FrameGroup& group) {
        threads.each(group.positions.size(), 1,
                     [&](size_t i) { areas[group.first + i] = areas_of(triangles, group.positions[i]); });
    });

    std::vector<UsualArea> usual(triangles.size());
    threads.each(triangles.size(), 32, [&](size_t i) {
        std::array<float, compared_frame_count> room{};
        const std::span over_time = std::span(room).first(chosen.size());
        for (size_t frame = 0; frame < chosen.size(); ++frame) over_time[frame] = areas[frame][i];
        usual[i] = {float(percentile(over_time, 25)), float(percentile(over_time, 80))};
    });
    const float collapsed = mean_over(areas_of(triangles, rest.data()), usual, collapse);
    std::vector<float> distortions(chosen.size());
    threads.each(chosen.size(), 1,
                 [&](size_t frame) { distortions[frame] = mean_over(areas[frame], usual, distortion); });
    const auto best = size_t(std::ranges::min_element(distortions) - distortions.begin());
    return {collapsed, mean_over(areas[best], usual, collapse), chosen[best]};
}

size_t enlarge_collapsed_shells(std::span<Vec3f> rest, const Lists& faces, Motion motion, const Machine& machine) {
    constexpr float collapsed_by = 10;
    std::vector<TrajectoryFeatures> features = trajectory_features(motion, machine.backend.passes());
    const Surface surface = weld(motion.frames, motion.space.scale, faces, features, machine);
    const Shells shells = find_shells(surface.neighbours);

    std::vector<float> to_beat = shell_sizes(surface, shells, rest.data());
    for (float& size : to_beat) size *= collapsed_by;
    std::vector<uint8_t> enlarged(shells.count);
    motion.frames.for_each_group([&](const FrameGroup& group) {
        for (const Vec3f* positions : group.positions) {
            const std::vector<float> sizes = shell_sizes(surface, shells, positions);
            for (size_t vertex = 0; vertex < rest.size(); ++vertex) {
                const uint32_t shell = shells.of_point[surface.point_of_vertex[vertex]];
                if (sizes[shell] <= to_beat[shell]) continue;
                rest[vertex] = positions[vertex];
                enlarged[shell] = 1;
            }
            std::ranges::transform(sizes, to_beat, to_beat.begin(), std::ranges::max);
        }
    });
    return size_t(std::ranges::count(enlarged, 1));
}

} // namespace bw
