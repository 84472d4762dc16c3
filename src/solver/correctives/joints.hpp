// The bones whose rotation can bend skin.
#pragma once

#include "geometry/welded_mesh.hpp"
#include "solver/correctives/options.hpp"

namespace bw {

/// Every joint of a skin that has skin both on it or below it, and elsewhere.
std::vector<DriverJoint> bending_joints(const WeldedMesh& body, const ModelPose& bound, const CorrectOptions& options);

/// Flags the joints with these names. Refuses a name that no bone has.
std::vector<uint8_t> joints_named(const Model& character, std::span<const DriverJoint> joints,
                                  std::span<const std::string> names);

} // namespace bw
