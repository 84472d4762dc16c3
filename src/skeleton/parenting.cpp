#include "skeleton/parenting.hpp"

#include <algorithm>
#include <map>

namespace bw {
namespace {

/// A parent's distance counts this much against how differently it moves, both squared.
constexpr double distance_weight = 0.05;

/// A foot or a hand may swing as a hem does in one clip, and not in the next. So a parent that the cloth does not hang
/// from must cost this many times less.
constexpr double unrelated_factor = 20;

/// Flags the anchor's node and those above it; with no anchor, all.
std::vector<uint8_t> likely_parents(const Skeleton& skeleton, std::optional<uint32_t> anchor) {
    const std::vector<Node>& nodes = skeleton.model->nodes;
    std::vector<uint8_t> likely(nodes.size(), uint8_t(!anchor));
    if (!anchor) return likely;
    for (auto node = int32_t(skeleton.bones[*anchor].node); node >= 0; node = nodes[size_t(node)].parent)
        likely[size_t(node)] = 1;
    return likely;
}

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

std::vector<BonePlace> places_of(const Mesh& mesh, size_t bones, std::span<const uint32_t> anchors, Threads& threads) {
    struct Sum {
        Vec3d moment;
        double mass;
    };
    constexpr size_t tile = 1 << 16;
    std::vector<std::vector<Sum>> sums(mesh.positions.size() / tile + 1, std::vector<Sum>(bones));
    threads.tiles(mesh.positions.size(), tile, [&](size_t begin, size_t end, unsigned) {
        std::vector<Sum> own(bones); // on no cache line that another thread writes
        for (size_t v = begin; v < end; ++v) {
            for (const auto [bone, weight] : mesh.skin[v]) {
                own[bone].moment += as<double>(mesh.positions[v]) * double(weight * weight);
                own[bone].mass += weight * weight;
            }
        }
        sums[begin / tile] = std::move(own);
    });
    std::vector<std::map<uint32_t, double>> anchor_masses(bones);
    for (size_t v = 0; v < anchors.size(); ++v)
        for (const auto [bone, weight] : mesh.skin[v])
            if (weight > 0) anchor_masses[bone][anchors[v]] += weight * weight;

    std::vector<BonePlace> places(bones);
    for (size_t bone = 0; bone < bones; ++bone) {
        Sum all{};
        for (const std::vector<Sum>& part : sums) all = {all.moment + part[bone].moment, all.mass + part[bone].mass};
        places[bone].pivot = as<float>(all.moment * ratio(1.0, all.mass));
        const auto heaviest =
            std::ranges::max_element(anchor_masses[bone], {}, [](const auto& entry) { return entry.second; });
        if (heaviest != anchor_masses[bone].end()) places[bone].anchor = heaviest->first;
    }
    return places;
}

uint32_t choose_parent(const Skeleton& skeleton, const Poses& poses, size_t bone, const BonePlace& place,
                       const UnitSpace& space) {
    if (skeleton.bones.empty()) return 0;
    const std::vector<double> distances = distances_to(as<double>(place.pivot), skeleton);
    const std::vector<uint8_t> likely = likely_parents(skeleton, place.anchor);
    std::vector<double> costs;
    for (size_t parent = 0; parent < skeleton.bones.size(); ++parent) {
        const uint32_t node = skeleton.bones[parent].node;
        const double distance = distances[node] * space.scale;
        const double cost = motion_difference(poses, bone, parent, space.place_rest(place.pivot)) +
                            distance_weight * distance * distance;
        costs.push_back(likely[node] != 0 ? cost : unrelated_factor * cost);
    }
    return skeleton.bones[size_t(std::ranges::min_element(costs) - costs.begin())].node;
}

} // namespace bw
