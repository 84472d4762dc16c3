// The bones whose rotation can bend skin, and what each may move.
#pragma once

#include "core/message.hpp"
#include "geometry/welded_mesh.hpp"
#include "solver/correctives/options.hpp"

namespace bw {

/// Every joint of a skin that has skin both on it or below it, and elsewhere.
std::vector<DriverJoint> bending_joints(const WeldedMesh& body, const ModelPose& bound, const CorrectOptions& options);

/// For each node, the joints whose shape keys may move what it carries: itself, its parent and its children. Bones that
/// carry nothing are skipped over. The `skipped` joints are left out, and so are some of a bone's very many children.
Lists joints_reaching(const WeldedMesh& body, std::span<const DriverJoint> joints, std::span<const uint8_t> skipped,
                      Notes& notes);

/// Flags the joints with these names. Refuses a name that no bone has.
std::vector<uint8_t> joints_named(const Model& character, std::span<const DriverJoint> joints,
                                  std::span<const std::string> names);

} // namespace bw
