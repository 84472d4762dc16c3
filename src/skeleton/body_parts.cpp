#include "skeleton/body_parts.hpp"

#include "core/faces.hpp"
#include "core/random.hpp"
#include "skeleton/rig.hpp"

namespace bw {
namespace {

constexpr size_t skin_samples = 6000;

/// The least share of the skin's area for a part. One between two others, such as a neck, needs less, since it would
/// stick out of the part above it.
constexpr double least_end_share = 0.015, least_inner_share = 0.004;

/// A limb is thinner than this fraction of the body's thickest part, is this many of its own radii long, and stays
/// above this fraction of the body's height.
constexpr double limb_thickness = 0.75, limb_length = 5, limb_clearance = 0.2;

/// The body at rest, as one mesh.
struct RestSkin {
    std::vector<BodyPoint> vertices;
    std::vector<std::array<size_t, 3>> triangles;
};

RestSkin rest_skin(const Rig& rig, const ModelPose& rest) {
    RestSkin skin;
    for (const uint32_t index : body_meshes(rig)) {
        const Mesh& mesh = rig.model->meshes[index];
        const PosedMesh posed(*rig.model, index, rest);
        const size_t first = skin.vertices.size();
        for (size_t vertex = 0; vertex < posed.size(); ++vertex)
            skin.vertices.push_back({posed[vertex].position, mesh.joints[mesh.skin[vertex][0].bone]});
        for_each_triangle(*mesh.faces, [&](uint32_t a, uint32_t b, uint32_t c) {
            skin.triangles.push_back({first + a, first + b, first + c});
        });
    }
    return skin;
}

BodyPoint random_point(const RestSkin& skin, const std::array<size_t, 3>& corners, Random& random) {
    const double from_first = std::sqrt(random.between(0, 1)), across = random.between(0, 1);
    const std::array weights{1 - from_first, from_first * (1 - across), from_first * across};
    const auto nearest = size_t(std::ranges::max_element(weights) - weights.begin());
    BodyPoint point{Vec3d::zero(), skin.vertices[corners[nearest]].node};
    for (size_t i = 0; i < 3; ++i) point.position += skin.vertices[corners[i]].position * weights[i];
    return point;
}

/// Points that are spread evenly over the skin's area, since vertices crowd on hands and faces. Empty if it has none.
std::vector<BodyPoint> sample_by_area(const RestSkin& skin) {
    std::vector<double> sums{0};
    for (const auto& [a, b, c] : skin.triangles) {
        const Vec3d& corner = skin.vertices[a].position;
        sums.push_back(sums.back() +
                       length(cross(skin.vertices[b].position - corner, skin.vertices[c].position - corner)));
    }
    std::vector<BodyPoint> points;
    if (!std::isnormal(sums.back())) return points;
    Random random(1);
    for (size_t i = 0; i < skin_samples; ++i) {
        const auto after = std::ranges::upper_bound(sums, sums.back() * (double(i) + 0.5) / skin_samples);
        points.push_back(random_point(skin, skin.triangles[size_t(after - sums.begin()) - 1], random));
    }
    return points;
}

/// Each node's points, after those with few have given theirs to the deforming node above.
std::vector<std::vector<Vec3d>> points_of_parts(const Rig& rig, std::span<const BodyPoint> samples) {
    const Model& model = *rig.model;
    std::vector<std::vector<Vec3d>> points(model.nodes.size());
    for (const auto& [position, node] : samples) points[node].push_back(position);

    const std::vector<uint8_t> deforming = deforming_nodes(rig);
    std::vector<uint8_t> inner(points.size());
    for (size_t i = points.size(); i-- > 0;) {
        const uint32_t node = model.parents_first[i];
        const double least = (inner[node] != 0 ? least_inner_share : least_end_share) * double(samples.size());
        const bool is_part = double(points[node].size()) >= least;
        if (const auto above = nearest_ancestor(model, node, deforming)) {
            if (is_part || inner[node] != 0) inner[*above] = 1;
            if (!is_part) points[*above].insert(points[*above].end(), points[node].begin(), points[node].end());
        }
        if (!is_part) points[node].clear();
    }
    return points;
}

/// A long capsule that went on past its bone's joint would swing out of the body there, as a thigh's would from the
/// hip.
Capsule ended_at_joint(Capsule capsule, const Vec3d& joint) {
    constexpr double least_length = 2.5, most_cut = 0.3; // in radii, and as a fraction of the length
    const Vec3d axis = capsule.ends[1] - capsule.ends[0];
    if (length(axis) < least_length * capsule.mean_radius()) return capsule;
    const double along = locate(capsule, joint).along;
    if (along < most_cut) capsule.ends[0] += axis * along;
    if (along > 1 - most_cut) capsule.ends[1] -= axis * (1 - along);
    return capsule;
}

/// The parts at and below a node.
struct BranchExtent {
    Vec3d low{INFINITY, INFINITY, INFINITY}, high{-INFINITY, -INFINITY, -INFINITY}; ///< the box of their capsules
    double bottom = INFINITY, top = -INFINITY;                                      ///< heights
    double radius = 0;                                                              ///< of the thickest

    void add(const Capsule& capsule, const Vec3d& up) {
        for (size_t end = 0; end < 2; ++end) {
            const Vec3d reach = Vec3d{1, 1, 1} * capsule.radii[end];
            low = smaller(low, capsule.ends[end] - reach);
            high = larger(high, capsule.ends[end] + reach);
            bottom = smaller(bottom, dot(capsule.ends[end], up) - capsule.radii[end]);
            top = larger(top, dot(capsule.ends[end], up) + capsule.radii[end]);
        }
        radius = larger(radius, capsule.mean_radius());
    }

    [[nodiscard]] double longest_side() const { return std::max({high.x - low.x, high.y - low.y, high.z - low.z}); }
};

/// Finds the body's size, and which parts belong to limbs.
void measure_branches(BodyParts& body, const Model& model, const Vec3d& up) {
    BranchExtent whole;
    std::vector<BranchExtent> branches(model.nodes.size());
    for (const BodyPart& part : body.parts) {
        whole.add(part.capsule, up);
        for (auto node = int32_t(part.node); node >= 0; node = model.nodes[size_t(node)].parent)
            branches[size_t(node)].add(part.capsule, up);
    }
    body.size = whole.longest_side();

    std::vector<uint8_t> tops(model.nodes.size());
    for (BodyPart& part : body.parts) {
        const BranchExtent& branch = branches[part.node];
        part.limb = nearest_ancestor(model, part.node, tops);
        if (part.limb || branch.radius > limb_thickness * whole.radius ||
            branch.longest_side() < limb_length * branch.radius ||
            branch.bottom < std::lerp(whole.bottom, whole.top, limb_clearance))
            continue;
        part.limb = part.node;
        tops[part.node] = 1;
    }
}

} // namespace

BodyParts body_parts(const Rig& rig, Threads& threads) {
    const ModelPose rest = pose_at(*rig.model, nullptr, 0);
    std::vector<BodyPoint> samples = sample_by_area(rest_skin(rig, rest));
    if (samples.empty()) samples = body_points(rig, rest);
    const std::vector<std::vector<Vec3d>> points = points_of_parts(rig, samples);

    BodyParts body;
    for (const uint32_t node : rig.model->parents_first)
        if (!points[node].empty()) body.parts.push_back({node, {}, {}});
    threads.each(body.parts.size(), 1, [&](size_t i) {
        BodyPart& part = body.parts[i];
        part.capsule = ended_at_joint(enclosing_capsule(points[part.node]), rest.world[part.node].translation);
    });
    std::erase_if(body.parts, [](const BodyPart& part) { return !std::isnormal(part.capsule.mean_radius()); });
    if (!body.parts.empty()) measure_branches(body, *rig.model, rig.up);
    return body;
}

} // namespace bw
