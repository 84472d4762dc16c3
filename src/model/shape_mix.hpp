// How the poses of a face's shapes blend. docs/faces.md gives the rule for an engine's own code.
#pragma once

#include "model/play.hpp"

namespace bw {

struct ShapeAmount {
    uint32_t shape; ///< its frame, where the neutral is 0
    double amount;
};

using Mix = std::vector<ShapeAmount>;

/// Each mix has 3 to 8 different shapes, or all that there are, with amounts from 0 to 1. They are the same on every
/// run.
std::vector<Mix> seeded_mixes(size_t shapes, size_t count);

/// Each shape's translation and rotation from the neutral, times its amount, are summed in the parent's space.
ModelPose mixed_pose(const Model& model, const Clip& clip, double fps, const Mix& mix);

} // namespace bw
