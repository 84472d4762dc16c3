#pragma once

#include <Eigen/Core>

namespace bw {

/// A vertex's whole path in a few numbers: vertices that are near and move alike have near sketches.
///
/// The first three are its rest position. The next twelve are its offset from there, summed over the frames
/// with each of the motion's four principal curves over time. The last is zero.
using TrajectoryFeatures = Eigen::Array<float, 16, 1>;

} // namespace bw
