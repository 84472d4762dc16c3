#include "solver/correctives/joints.hpp"

#include "core/error.hpp"

namespace bw {
namespace {

/// A bone this near to one of its own axes points along it (the cosine of 25 degrees).
constexpr double along_axis = 0.9;

/// A rig keeps to one axis if this fraction of its bones with a single child do.
constexpr double convention_fraction = 0.6;

constexpr std::array<Vec3d, 3> unit_axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

std::optional<size_t> axis_along(const Vec3d& direction) {
    for (size_t axis = 0; axis < unit_axes.size(); ++axis)
        if (std::abs(dot(direction, unit_axes[axis])) > along_axis) return axis;
    return std::nullopt;
}

/// The shortest rotation from Y to the line along a direction.
Quaternion<double> frame_along(Vec3d direction) {
    if (const std::optional<size_t> axis = axis_along(direction)) direction = unit_axes[*axis];
    if (direction.y < 0) direction = direction * -1.0;
    const Quaternion<double> rotation{direction.z, 0, 0 - direction.x, 1 + direction.y};
    return rotation * (1 / std::sqrt(dot(rotation, rotation)));
}

/// The direction of each bone's length, in its own space. Files do not store it, so it is taken to point towards an
/// only child; or else along the axis that the rig keeps to; or else towards the middle of its skin.
std::vector<Vec3d> bone_directions(const WeldedMesh& body, const ModelPose& bound, std::span<const uint8_t> is_joint) {
    const size_t count = body.model.nodes.size();
    std::vector<Vec3d> to_child(count), to_skin(count);
    std::vector<uint32_t> children(count);
    for (size_t node = 0; node < count; ++node) {
        const int32_t parent = body.model.nodes[node].parent;
        if (is_joint[node] == 0 || parent < 0 || bound.local[node].translation == Vec3d::zero()) continue;
        to_child[size_t(parent)] = normalized(bound.local[node].translation);
        ++children[size_t(parent)];
    }
    for (size_t point = 0; point < body.size(); ++point)
        for (const auto [bone, weight] : body.skin[point])
            to_skin[body.bones[bone].node] +=
                as<double>(body.bones[bone].inverse_bind * body.positions[point] * weight);

    std::array<double, 3> votes{};
    for (size_t node = 0; node < count; ++node)
        if (const auto axis = axis_along(to_child[node]); axis && children[node] == 1) ++votes[*axis];
    const auto winner = size_t(std::ranges::max_element(votes) - votes.begin());
    const bool keeps_to_axis = votes[winner] > convention_fraction * double(std::ranges::count(children, 1U));

    for (size_t node = 0; node < count; ++node)
        if (children[node] != 1) to_child[node] = keeps_to_axis ? unit_axes[winner] : normalized(to_skin[node]);
    return to_child;
}

} // namespace

std::vector<DriverJoint> bending_joints(const WeldedMesh& body, const ModelPose& bound, const CorrectOptions& options) {
    const Model& model = body.model;
    const std::vector<uint32_t> meshes = skinned_meshes(model);
    const std::vector<uint8_t> carries = used_nodes(model, meshes);
    std::vector<uint8_t> is_joint(model.nodes.size());
    for (const uint32_t mesh : meshes)
        for (const uint32_t node : model.meshes[mesh].joints) is_joint[node] = 1;

    std::vector<ptrdiff_t> carriers_below(carries.begin(), carries.end());
    for (auto node = model.parents_first.rbegin(); node != model.parents_first.rend(); ++node)
        if (const int32_t parent = model.nodes[*node].parent; parent >= 0)
            carriers_below[size_t(parent)] += carriers_below[*node];

    const std::vector<Vec3d> directions = bone_directions(body, bound, is_joint);
    const ptrdiff_t carriers = std::ranges::count(carries, 1);
    std::vector<DriverJoint> joints;
    for (uint32_t node = 0; node < model.nodes.size(); ++node) {
        if (is_joint[node] == 0 || carriers_below[node] == 0 || carriers_below[node] == carriers) continue;
        const int32_t parent = model.nodes[node].parent;
        const Quaternion<double>& rest = bound.local[node].rotation;
        joints.push_back({model.nodes[node].name, parent < 0 ? "" : model.nodes[size_t(parent)].name, node,
                          rest * (1 / std::sqrt(dot(rest, rest))),
                          frame_along(options.twist_axis == TwistAxis::y ? unit_axes[1] : directions[node])});
    }
    return joints;
}

std::vector<uint8_t> joints_named(const Model& character, std::span<const DriverJoint> joints,
                                  std::span<const std::string> names) {
    for (const std::string& name : names)
        require(std::ranges::count(character.nodes, name, &Node::name) > 0, "bone_not_found",
                "there is no bone \"{bone}\" to [skip](skip_joints); the joints are {bones}", name,
                listed(joints, &DriverJoint::bone));
    std::vector<uint8_t> named;
    for (const DriverJoint& joint : joints) named.push_back(uint8_t(std::ranges::count(names, joint.bone) > 0));
    return named;
}

} // namespace bw
