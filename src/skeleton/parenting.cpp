#include "skeleton/parenting.hpp"

#include <algorithm>

namespace bw {
namespace {

/// A parent's distance counts this much against how differently it moves, both squared.
constexpr double distance_weight = 0.05;

/// For each node, the distance from a point to its joint or to the nearest of its skin, in the bind pose.
std::vector<double> distances_to(const Vec3d& point, const Skeleton& skeleton) {
    std::vector<double> distances;
    for (const Affine<double>& joint : skeleton.binds) distances.push_back(length(joint.translation - point));
    for (const auto& [position, node] : skeleton.body)
        distances[node] = std::min(distances[node], length(position - point));
    return distances;
}

/// The mean squared distance between where two bones take the skin around a pivot, in unit space.
double motion_difference(const Poses& poses, size_t a, size_t b, const Vec3f& pivot) {
    constexpr float radius = 0.1F; // about how far a bone's skin extends
    double sum = 0;
    for (size_t frame = 0; frame < poses.frames; ++frame) {
        const Mat3<float> rotation = (poses[a][frame].linear - poses[b][frame].linear) * radius;
        sum += squared(poses[a][frame] * pivot - poses[b][frame] * pivot) + dot(rotation, rotation) / 3;
    }
    return sum / double(poses.frames);
}

} // namespace

std::vector<Vec3f> pivots_of(const Mesh& mesh, size_t bones) {
    std::vector<Vec3d> sums(bones);
    std::vector<double> masses(bones);
    for (size_t v = 0; v < mesh.positions.size(); ++v) {
        for (const auto [bone, weight] : mesh.skin[v]) {
            sums[bone] += as<double>(mesh.positions[v]) * double(weight * weight);
            masses[bone] += weight * weight;
        }
    }
    std::vector<Vec3f> pivots;
    for (size_t bone = 0; bone < bones; ++bone) pivots.push_back(as<float>(sums[bone] * ratio(1.0, masses[bone])));
    return pivots;
}

uint32_t choose_parent(const Skeleton& skeleton, const Poses& poses, size_t bone, const Vec3f& pivot,
                       const UnitSpace& space) {
    if (skeleton.bones.empty()) return 0;
    const std::vector<double> distances = distances_to(as<double>(pivot), skeleton);
    std::vector<double> costs;
    for (size_t parent = 0; parent < skeleton.bones.size(); ++parent) {
        const double distance = distances[skeleton.bones[parent].node] * space.scale;
        costs.push_back(motion_difference(poses, bone, parent, space.place_rest(pivot)) +
                        distance_weight * distance * distance);
    }
    return skeleton.bones[size_t(std::ranges::min_element(costs) - costs.begin())].node;
}

} // namespace bw
