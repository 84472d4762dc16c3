#pragma once

#include "model/play.hpp"

namespace bw {

/// The pose that the skin was bound in. As a rule it is the rest pose, but a file may be saved in another.
ModelPose bind_pose(const Model& character);

} // namespace bw
