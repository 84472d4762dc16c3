// The driver table: how a character's own bones set the amounts of corrective shape keys, and move garments and helper
// bones. docs/driver-table.md defines it for other programs.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/rotation.hpp"
#include "core/units.hpp"

namespace bw {

struct GarmentDriver;
struct HelperDriver;
struct Model;
struct ModelPose;

/// A joint's rotation from rest: a twist about Y, then a swing. In radians, as Blender's SWING_TWIST_Y gives them.
using SwingTwist = std::array<double, 3>;
constexpr uint32_t twist_axis = 1;
inline constexpr std::array axis_names{"swing_x", "twist", "swing_z"};

/// A bone that a driver reads or moves.
struct DriverBone {
    std::string bone;
    std::string parent;
    uint32_t node = 0; ///< in the model that it was fitted on; it settles a name that several nodes have
    /// Its translation and rotation there at rest, in its parent's space. Two bakes give their bones the same names,
    /// and this tells them apart. Empty if it is not known.
    std::vector<float> rest{};
};

DriverBone driver_bone(const Model& model, uint32_t node);

/// Its node in a model. Refuses one that lacks the bone, or has it under another parent.
uint32_t node_in(const Model& model, const DriverBone& bone, const char* owner);
std::vector<uint32_t> nodes_in(const Model& model, std::span<const DriverBone> bones, const char* owner);

/// Whether a node rests as the bone did, but for rounding.
bool rests_alike(const Model& model, uint32_t node, const DriverBone& bone);

struct DriverJoint {
    std::string bone;
    std::string parent;
    uint32_t node = 0;        ///< in the corrected model; it settles a name that several nodes have
    Quaternion<double> rest;  ///< in the parent's space
    Quaternion<double> frame; ///< rotates Y onto the bone's length, in its own space

    [[nodiscard]] SwingTwist swing_twist_of(const Quaternion<double>& rotation) const;
    [[nodiscard]] Quaternion<double> rotation_of(const SwingTwist& angles) const;
};

struct ShapeKeyDriver {
    std::string shape;
    uint32_t joint = 0;
    uint32_t axis = 0;
    /// Rising. The shape key is off outside the outer two, and fully on between the inner two.
    std::array<double, 4> angles{};

    [[nodiscard]] float amount(const SwingTwist& joint_angles) const;
};

struct DriverTable {
    std::vector<DriverJoint> joints;
    std::vector<ShapeKeyDriver> shape_keys;
    std::vector<std::shared_ptr<const GarmentDriver>> garments{};
    std::vector<std::shared_ptr<const HelperDriver>> helpers{};

    /// The node of each joint in a model. Refuses one that lacks a bone, or has it under another parent.
    [[nodiscard]] std::vector<uint32_t> nodes_in(const Model& model, const char* owner) const;

    /// One for each shape key, from each joint's rotation in its parent's space.
    [[nodiscard]] std::vector<float> amounts(std::span<const Quaternion<double>> rotations) const;
    [[nodiscard]] std::vector<float> amounts(std::span<const uint32_t> nodes, const ModelPose& pose) const;
};

/// The one node with that name; of several, the one at `place`.
std::optional<uint32_t> find_node(const Model& model, const std::string& name, size_t place);

} // namespace bw
