#include "model/drivers.hpp"

#include <cmath>

#include "bonewright_runtime.h"
#include "core/error.hpp"
#include "core/quaternion.hpp"
#include "model/play.hpp"

namespace bw {
namespace {

using Rotation = Quaternion<double>;

bwr_quaternion for_runtime(const Rotation& q) { return {q.x, q.y, q.z, q.w}; }

Rotation twist_by(double angle) { return {0, std::sin(angle / 2), 0, std::cos(angle / 2)}; }

} // namespace

SwingTwist DriverJoint::swing_twist_of(const Rotation& rotation) const {
    SwingTwist angles{};
    bwr_swing_twist(for_runtime(rest), for_runtime(frame), for_runtime(rotation), angles.data());
    return angles;
}

Rotation DriverJoint::rotation_of(const SwingTwist& angles) const {
    const double x = std::sin(angles[0] / 2), z = std::sin(angles[2] / 2);
    const Rotation swing{x, 0, z, std::sqrt(std::max(0.0, 1 - x * x - z * z))};
    const Rotation rotation =
        product(product(product(rest, frame), product(swing, twist_by(angles[twist_axis]))), conjugate(frame));
    return rotation * (1 / std::sqrt(dot(rotation, rotation)));
}

float ShapeKeyDriver::amount(const SwingTwist& joint_angles) const {
    return bwr_shape_key_amount(angles.data(), joint_angles[axis]);
}

DriverBone driver_bone(const Model& model, uint32_t node) {
    const int32_t parent = model.nodes[node].parent;
    const auto& [t, q, scale] = model.nodes[node].rest;
    return {model.nodes[node].name,
            parent < 0 ? "" : model.nodes[size_t(parent)].name,
            node,
            {float(t.x), float(t.y), float(t.z), float(q.x), float(q.y), float(q.z), float(q.w)}};
}

bool rests_alike(const Model& model, uint32_t node, const DriverBone& bone) {
    constexpr double share_of_offset = 0.01, least_offset = 1e-4, cosine_of_one_degree = 0.99985;
    if (bone.rest.empty()) return true;
    const std::vector<float>& r = bone.rest;
    const Vec3d translation{r[0], r[1], r[2]};
    const Rotation rotation{r[3], r[4], r[5], r[6]};
    const auto& [t, q, scale] = model.nodes[node].rest;
    return length(t - translation) <= share_of_offset * length(translation) + least_offset &&
           std::abs(dot(q, rotation)) >= cosine_of_one_degree * std::sqrt(dot(q, q) * dot(rotation, rotation));
}

uint32_t node_in(const Model& model, const DriverBone& bone, const char* owner) {
    const std::optional<uint32_t> node = find_node(model, bone.bone, bone.node);
    const auto namesakes = std::ranges::count(model.nodes, bone.bone, &Node::name);
    if (!node)
        refuse("driver_bone_missing", "{owner}{} \"{bone}\", which the driver table reads", owner,
               namesakes == 0 ? " has no bone" : " has several bones named", bone.bone);
    const std::string parent = driver_bone(model, *node).parent;
    require(parent == bone.parent, "driver_bone_moved",
            "in {owner} the bone \"{bone}\" hangs from \"{parent}\", but in the driver table from "
            "\"{table_parent}\": it is another skeleton",
            owner, bone.bone, parent, bone.parent);
    return *node;
}

std::vector<uint32_t> nodes_in(const Model& model, std::span<const DriverBone> bones, const char* owner) {
    std::vector<uint32_t> nodes(bones.size());
    std::ranges::transform(bones, nodes.begin(), [&](const DriverBone& bone) { return node_in(model, bone, owner); });
    return nodes;
}

std::vector<uint32_t> DriverTable::nodes_in(const Model& model, const char* owner) const {
    std::vector<uint32_t> nodes;
    for (const DriverJoint& joint : joints)
        nodes.push_back(node_in(model, {joint.bone, joint.parent, joint.node}, owner));
    return nodes;
}

std::vector<float> DriverTable::amounts(std::span<const Rotation> rotations) const {
    std::vector<SwingTwist> joint_angles(joints.size());
    for (size_t joint = 0; joint < joints.size(); ++joint)
        joint_angles[joint] = joints[joint].swing_twist_of(rotations[joint]);
    std::vector<float> result(shape_keys.size());
    std::ranges::transform(shape_keys, result.begin(), [&](const ShapeKeyDriver& shape_key) {
        return shape_key.amount(joint_angles[shape_key.joint]);
    });
    return result;
}

std::vector<float> DriverTable::amounts(std::span<const uint32_t> nodes, const ModelPose& pose) const {
    std::vector<Rotation> rotations;
    for (const uint32_t node : nodes) rotations.push_back(pose.local[node].rotation);
    return amounts(rotations);
}

std::optional<uint32_t> find_node(const Model& model, const std::string& name, size_t place) {
    if (place < model.nodes.size() && model.nodes[place].name == name) return uint32_t(place);
    if (std::ranges::count(model.nodes, name, &Node::name) != 1) return std::nullopt;
    return uint32_t(std::ranges::find(model.nodes, name, &Node::name) - model.nodes.begin());
}

} // namespace bw
