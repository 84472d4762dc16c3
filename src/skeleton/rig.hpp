// A character that the source hangs on.
#pragma once

#include "skeleton/skeleton.hpp"

namespace bw {

/// The skeleton of a problem that has a rig. It has no bones until `choose_rig_bones`.
Skeleton skeleton_of_rig(const Problem& problem);

/// The meshes that are the character's body.
std::vector<uint32_t> body_meshes(const Rig& rig);

/// Flags the nodes that are the heaviest bone somewhere on the body, as a root or a control is not.
std::vector<uint8_t> deforming_nodes(const Rig& rig);

/// Some of the body's vertices. They are the same ones in any pose.
std::vector<BodyPoint> body_points(const Rig& rig, const ModelPose& pose);

} // namespace bw
