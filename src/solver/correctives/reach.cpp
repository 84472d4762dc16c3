#include "solver/correctives/reach.hpp"

namespace bw {
namespace {

/// A bone's skin is moved by the shape keys of at most this many children, and as many joints above it. A point's
/// regression grows with the square of its shape keys.
constexpr size_t most_relatives = 64;

/// A bone that the clips swing no further than this only twists.
constexpr double least_swing = 5 * degree;

/// A gap is large if it is over this fraction of the largest that any joint opens.
constexpr float large_fraction = 0.15F;

/// Flags the nodes whose skin shares an edge with their parent's. A point counts as the skin of its heaviest bone.
std::vector<uint8_t> adjoining_parents(const WeldedMesh& body, std::span<const std::optional<uint32_t>> parents) {
    const auto node_of = [&](uint32_t point) { return body.bones[body.skin[point][0].bone].node; };
    std::vector<uint8_t> adjoins(parents.size());
    for (size_t face = 0; face < body.faces.size(); ++face) {
        const std::span<const uint32_t> corners = body.faces[face];
        for (size_t i = 0; i < corners.size(); ++i) {
            const uint32_t from = node_of(corners[i]), to = node_of(corners[(i + 1) % corners.size()]);
            if (parents[from] == to) adjoins[from] = 1;
            if (parents[to] == from) adjoins[to] = 1;
        }
    }
    return adjoins;
}

/// For each node that carries skin, the joints below it that may move that skin. Of too many, those are left whose skin
/// adjoins its own; if they are still too many, none is.
std::vector<std::vector<uint32_t>> children_reaching(const WeldedMesh& body, std::span<const DriverJoint> joints,
                                                     std::span<const uint8_t> skipped, std::span<const uint8_t> carries,
                                                     Notes& notes) {
    std::vector<std::optional<uint32_t>> parents(carries.size());
    std::vector<std::vector<uint32_t>> children(carries.size());
    for (uint32_t joint = 0; joint < joints.size(); ++joint) {
        const std::optional<uint32_t> parent = nearest_ancestor(body.model, joints[joint].node, carries);
        parents[joints[joint].node] = parent;
        if (parent && skipped[joint] == 0) children[*parent].push_back(joint);
    }

    const std::vector<uint8_t> adjoins = adjoining_parents(body, parents);
    for (size_t node = 0; node < children.size(); ++node) {
        std::vector<uint32_t>& own = children[node];
        if (own.size() <= most_relatives) continue;
        std::erase_if(own, [&](uint32_t joint) { return adjoins[joints[joint].node] == 0; });
        if (own.size() <= most_relatives) continue;
        notes.push_back(message("too_many_child_joints",
                                "The skin of \"{bone}\" adjoins that of {children} child joints, so their keys correct "
                                "only part of it. For a closer fit, [skip](skip_joints) all but {limit}.",
                                body.model.nodes[node].name, own.size(), most_relatives));
        own.clear();
    }
    return children;
}

/// For each node, the joints that may move what it carries.
Lists joints_reaching(const WeldedMesh& body, std::span<const DriverJoint> joints, std::span<const uint8_t> skipped,
                      Notes& notes) {
    const Model& character = body.model;
    const std::vector<uint8_t> carries = used_nodes(character, skinned_meshes(character));
    std::vector<std::optional<uint32_t>> joint_of(character.nodes.size());
    for (uint32_t joint = 0; joint < joints.size(); ++joint)
        if (skipped[joint] == 0) joint_of[joints[joint].node] = joint;
    const std::vector<std::vector<uint32_t>> children = children_reaching(body, joints, skipped, carries, notes);

    return Lists::collect(character.nodes.size(), [&](const auto& add) {
        for (uint32_t node = 0; node < character.nodes.size(); ++node) {
            if (carries[node] == 0) continue;
            if (const std::optional<uint32_t> own = joint_of[node]) add(node, *own);
            for (const uint32_t child : children[node]) add(node, child);
            size_t parents = 0;
            for (int32_t above = character.nodes[node].parent; above >= 0 && parents < most_relatives;
                 above = carries[size_t(above)] != 0 ? -1 : character.nodes[size_t(above)].parent) {
                const std::optional<uint32_t> joint = joint_of[size_t(above)];
                if (joint) add(node, *joint);
                parents += size_t(joint.has_value());
            }
        }
    });
}

/// `joints_of(node)` gives those that may move what a node carries.
template <class Joints> Lists reach_of_points(const WeldedMesh& body, size_t joints, const Joints& joints_of) {
    Lists reach = Lists::collect(body.size(), [&](const auto& add) {
        for (uint32_t point = 0; point < body.size(); ++point)
            for (const auto [bone, weight] : body.skin[point])
                for (const uint32_t joint : joints_of(body.bones[bone].node))
                    if (weight > 0) add(point, joint);
    });
    reach.sort_each(joints);
    return reach;
}

/// The single-joint poses that lie nearest to where the clips end, one for each series.
std::vector<uint32_t> poses_at_ends_of_range(const TrainingSet& training, std::span<const uint8_t> skipped) {
    const std::span shape_keys = training.shape_keys;
    std::vector<uint32_t> poses;
    for (size_t i = 0; i < shape_keys.size(); ++i) {
        const ShapeKeyAngle& own = shape_keys[i];
        if (skipped[own.joint] != 0) continue;
        const auto miss = [](const ShapeKeyAngle& one) { return std::abs(std::abs(one.angle) - one.reach); };
        if (i == 0 || !own.in_series_with(shape_keys[i - 1])) poses.push_back(training.pose_of(i));
        else if (miss(own) < miss(shape_keys[i - 1])) poses.back() = training.pose_of(i);
    }
    return poses;
}

} // namespace

Lists reach_by_weights(const WeldedMesh& body, const TrainingSet& training, std::span<const uint8_t> skipped,
                       Notes& notes) {
    const Lists of_nodes = joints_reaching(body, training.joints, skipped, notes);
    return reach_of_points(body, training.joints.size(), [&](uint32_t node) { return of_nodes[node]; });
}

Lists reach_along_limbs(const WeldedMesh& body, const TrainingSet& training, std::span<const uint8_t> skipped,
                        Notes& notes) {
    const Model& character = body.model;
    std::vector<uint8_t> swings(character.nodes.size());
    for (size_t joint = 0; joint < training.joints.size(); ++joint)
        swings[training.joints[joint].node] = uint8_t(training.widest_swing(joint) > least_swing);
    std::vector<uint32_t> limb_of = first_indices(swings.size());
    for (const uint32_t node : character.parents_first)
        if (const int32_t parent = character.nodes[node].parent; parent >= 0 && swings[node] == 0)
            limb_of[node] = limb_of[size_t(parent)];

    const Lists of_nodes = joints_reaching(body, training.joints, skipped, notes);
    Lists of_limbs = Lists::collect(limb_of.size(), [&](const auto& add) {
        for (size_t node = 0; node < limb_of.size(); ++node)
            for (const uint32_t joint : of_nodes[node]) add(limb_of[node], joint);
    });
    of_limbs.drop_repeats(training.joints.size());
    return reach_of_points(body, training.joints.size(), [&](uint32_t node) {
        return of_limbs[limb_of[node]].size() <= most_relatives ? of_limbs[limb_of[node]] : of_nodes[node];
    });
}

Lists widen_to_large_gaps(const Lists& reach, const TrainingSet& training, std::span<const uint8_t> skipped,
                          const Reference& reference, const Progress& progress) {
    struct Found {
        uint32_t joint = 0;
        float worst = 0;
        std::vector<std::pair<uint32_t, float>> gaps; ///< of the points beyond its reach
    };
    const std::vector<uint32_t> poses = poses_at_ends_of_range(training, skipped);
    std::vector<Found> found(poses.size());
    reference.for_each(poses, progress, [&](const ReferencePose& posed, size_t) {
        Found& own = found[size_t(std::ranges::lower_bound(poses, posed.pose) - poses.begin())];
        own.joint = training.shape_keys[posed.pose - training.pose_of(0)].joint;
        for (const Vec3f& gap : posed.gaps) own.worst = larger(own.worst, squared(gap));
        own.worst = std::sqrt(own.worst);
        for (uint32_t point = 0; point < posed.gaps.size(); ++point)
            if (const float gap = length(posed.gaps[point]);
                gap > large_fraction * own.worst && !std::ranges::binary_search(reach[point], own.joint))
                own.gaps.emplace_back(point, gap);
    });

    float worst = 0;
    for (const Found& own : found) worst = larger(worst, own.worst);
    Lists wider = Lists::collect(reach.size(), [&](const auto& add) {
        for (uint32_t point = 0; point < reach.size(); ++point)
            for (const uint32_t joint : reach[point]) add(point, joint);
        for (const Found& own : found)
            for (const auto& [point, gap] : own.gaps)
                if (gap > large_fraction * worst && reach[point].size() < most_relatives) add(point, own.joint);
    });
    wider.sort_each(training.joints.size());
    return wider;
}

} // namespace bw
