#include "rig/drivers.hpp"

#include <cmath>

#include "core/error.hpp"
#include "rig/play.hpp"
#include "rig/turns.hpp"

namespace bw {
namespace {

using Rotation = Quaternion<double>;

Rotation twist_by(double angle) { return {0, std::sin(angle / 2), 0, std::cos(angle / 2)}; }

} // namespace

Bend DriverJoint::bend_of(const Rotation& rotation) const {
    Rotation turn = product(reversed(product(rest, frame)), product(rotation, frame));
    turn = turn * ratio(turn.w < 0 ? -1.0 : 1.0, std::sqrt(dot(turn, turn)));
    const double twist = 2 * std::atan2(turn.y, std::abs(turn.w));
    const Rotation swing = product(turn, twist_by(-twist));
    return {2 * std::asin(std::clamp(swing.x, -1.0, 1.0)), twist, 2 * std::asin(std::clamp(swing.z, -1.0, 1.0))};
}

Rotation DriverJoint::rotation_of(const Bend& bend) const {
    const double x = std::sin(bend[0] / 2), z = std::sin(bend[2] / 2);
    const Rotation swing{x, 0, z, std::sqrt(std::max(0.0, 1 - x * x - z * z))};
    const Rotation rotation =
        product(product(product(rest, frame), product(swing, twist_by(bend[twist_axis]))), reversed(frame));
    return rotation * (1 / std::sqrt(dot(rotation, rotation)));
}

std::vector<uint32_t> DriverTable::nodes_in(const Model& model, const char* owner) const {
    std::vector<uint32_t> nodes;
    for (const DriverJoint& joint : joints) {
        const std::optional<uint32_t> node = find_node(model, joint.bone, joint.node);
        const auto namesakes = std::ranges::count(model.nodes, joint.bone, &Node::name);
        if (!node)
            refuse("driver_bone_missing", "{owner}{} \"{bone}\", which the driver table reads", owner,
                   namesakes == 0 ? " has no bone" : " has several bones named", joint.bone);
        const int32_t above = model.nodes[*node].parent;
        const std::string parent = above < 0 ? "" : model.nodes[size_t(above)].name;
        require(parent == joint.parent, "driver_bone_moved",
                "in {owner} the bone \"{bone}\" hangs from \"{parent}\", but in the driver table from "
                "\"{table_parent}\": it is another skeleton",
                owner, joint.bone, parent, joint.parent);
        nodes.push_back(*node);
    }
    return nodes;
}

std::vector<float> DriverTable::amounts(std::span<const Rotation> rotations) const {
    std::vector<Bend> bends(joints.size());
    for (size_t joint = 0; joint < joints.size(); ++joint) bends[joint] = joints[joint].bend_of(rotations[joint]);
    std::vector<float> result(keys.size());
    std::ranges::transform(keys, result.begin(), [&](const DriverKey& key) { return key.amount(bends[key.joint]); });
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
