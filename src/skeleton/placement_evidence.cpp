#include "skeleton/placement_evidence.hpp"

#include "core/bounds.hpp"
#include "core/statistics.hpp"
#include "core/subsampling.hpp"
#include "geometry/surface_binding.hpp"
#include "skeleton/rig.hpp"

namespace bw {
namespace {

/// A waistband or a collar is at least this much of a garment, and a stray vertex is less.
constexpr double attached_percent = 2;

/// All the meshes of the body, in one pose.
struct BodySurface {
    std::vector<Vec3f> positions;
    Lists faces;
};

BodySurface body_surface(const Rig& rig, const ModelPose& pose) {
    BodySurface body;
    for (const uint32_t index : body_meshes(rig)) {
        const Lists& faces = *rig.model->meshes[index].faces;
        for (size_t face = 0; face < faces.size(); ++face) {
            for (const uint32_t vertex : faces[face])
                body.faces.items.push_back(uint32_t(body.positions.size()) + vertex);
            body.faces.close_list();
        }
        const PosedMesh posed(*rig.model, index, pose);
        for (size_t vertex = 0; vertex < posed.size(); ++vertex)
            body.positions.push_back(as<float>(posed[vertex].position));
    }
    return body;
}

/// Below zero inside the body. A body with no faces has no inside.
std::vector<float> heights_above(const BodySurface& body, std::span<const Vec3f> points) {
    Threads alone(1);
    std::vector<float> heights;
    for (const SurfacePoint& bound : bind_to_surface(points, body.faces, body.positions, alone))
        heights.push_back(std::copysign(length(bound.offset), bound.offset.z));
    if (!heights.empty()) return heights;

    constexpr size_t most_vertices = 2048;
    const std::vector<uint32_t> vertices = scattered(body.positions.size(), most_vertices);
    for (const Vec3f& point : points) {
        float nearest = INFINITY;
        for (const uint32_t vertex : vertices) nearest = smaller(nearest, squared(body.positions[vertex] - point));
        heights.push_back(std::sqrt(nearest));
    }
    return heights;
}

/// The diagonal of a box that leaves stray vertices out.
double extent_of(std::span<const Vec3d> positions) {
    std::vector<float> values(positions.size());
    const auto side = [&](double Vec3d::*axis) {
        std::ranges::transform(positions, values.begin(), [&](const Vec3d& p) { return float(p.*axis); });
        return percentile(values, 100 - attached_percent) - percentile(values, attached_percent);
    };
    return length(Vec3d{side(&Vec3d::x), side(&Vec3d::y), side(&Vec3d::z)});
}

/// What the frames have shown of one placement.
struct Contact {
    std::vector<float> distances; ///< one for each frame
    size_t inside = 0, outside = 0;

    void add_frame(std::span<const float> heights, std::span<const Vec3f> points, double source_size,
                   double body_size) {
        constexpr double beside_skin = 0.05, on_skin = 0.002, speck = 0.1, apart = 1;
        const double unit = std::min(source_size, body_size);
        std::vector<float> gaps;
        for (const float height : heights) {
            gaps.push_back(unit > 0 ? float(std::min(std::abs(height) / unit, 1e9)) : float(apart));
            if (gaps.back() < beside_skin && gaps.back() > on_skin) ++(height < 0 ? inside : outside);
        }
        // Anything that is far too small lies at the origin, where it may well touch a foot.
        const bool at_origin =
            std::ranges::all_of(points, [&](const Vec3f& p) { return length(p) < speck * body_size; });
        distances.push_back(float(std::max(percentile(gaps, attached_percent), at_origin ? apart : 0)));
    }

    [[nodiscard]] double crossing() const {
        constexpr double few = 6; // that many vertices are assumed to be half a crossing, since so few prove nothing
        return (double(std::min(inside, outside)) + few / 4) / (double(inside + outside) + few);
    }
};

double relative_slip(const Rig& rig, std::span<const ModelPose> poses, const SourceSample& source,
                     const Mat3<double>& map) {
    constexpr double still = 1e-3;  // of the source's size
    constexpr size_t by_chance = 2; // that many vertices may follow a bone without being attached
    const std::vector<double> slips = squared_slips(rig, poses, source, map);
    const double least_travel = still * source.size * length(map * Vec3d{1, 0, 0});
    std::vector<double> ratios(by_chance + 1, 1);
    for (size_t vertex = 0; vertex < slips.size(); ++vertex) {
        double travel = 0;
        for (const std::vector<Vec3d>& frame : source.positions)
            travel = larger(travel, length(map * (frame[vertex] - source.positions[0][vertex])));
        if (travel > least_travel && slips[vertex] < travel * travel)
            ratios.push_back(std::sqrt(slips[vertex]) / travel);
    }
    std::ranges::nth_element(ratios, ratios.begin() + by_chance);
    return ratios[by_chance];
}

} // namespace

std::vector<double> squared_slips(const Rig& rig, std::span<const ModelPose> poses, const SourceSample& source,
                                  const Mat3<double>& map) {
    std::vector<std::vector<Vec3d>> positions = source.positions;
    for (std::vector<Vec3d>& frame : positions)
        for (Vec3d& position : frame) position = map * position;

    const std::vector<uint8_t> deforming = deforming_nodes(rig);
    std::vector<double> least(positions[0].size(), INFINITY), slips;
    for (uint32_t node = 0; node < deforming.size(); ++node) {
        if (deforming[node] == 0 || determinant(poses[0].world[node].linear) == 0) continue;
        slips.assign(least.size(), 0);
        for (size_t i = 1; i < poses.size(); ++i) {
            const Affine<double> from_first = poses[i].world[node] * inverse(poses[0].world[node]);
            for (size_t v = 0; v < slips.size(); ++v)
                slips[v] = larger(slips[v], squared(from_first * positions[0][v] - positions[i][v]));
        }
        for (size_t v = 0; v < slips.size(); ++v) least[v] = smaller(least[v], slips[v]);
    }
    return least;
}

std::vector<PlacementEvidence> measure_placements(const Problem& problem, const Skeleton& skeleton,
                                                  const SourceSample& source, std::span<const Mat3<double>> maps) {
    constexpr size_t contact_frames = 3, most_probes = 512;
    const Rig& rig = problem.rig.value();
    std::vector<ModelPose> poses;
    for (const uint32_t frame : source.frames)
        poses.push_back(paired_pose(problem, *skeleton.model, skeleton.pairing, frame));

    const size_t probes = std::min(most_probes, source.positions[0].size());
    std::vector<Contact> contacts(maps.size());
    for (const uint32_t frame : spread_frames(poses.size(), contact_frames)) {
        const BodySurface body = body_surface(rig, poses[frame]);
        const double body_size = checked_box(body.positions, "the rig in its clip").diagonal(),
                     source_size = extent_of(source.positions[frame]);
        std::vector<Vec3f> points;
        for (const Mat3<double>& map : maps)
            for (size_t v = 0; v < probes; ++v) points.push_back(as<float>(map * source.positions[frame][v]));
        const std::vector<float> heights = heights_above(body, points);
        for (size_t m = 0; m < maps.size(); ++m)
            contacts[m].add_frame(std::span(heights).subspan(m * probes, probes),
                                  std::span(points).subspan(m * probes, probes),
                                  source_size * length(maps[m] * Vec3d{1, 0, 0}), body_size);
    }

    std::vector<PlacementEvidence> evidence;
    for (size_t m = 0; m < maps.size(); ++m)
        evidence.push_back({percentile(contacts[m].distances, 50), contacts[m].crossing(),
                            relative_slip(rig, poses, source, maps[m])});
    return evidence;
}

} // namespace bw
