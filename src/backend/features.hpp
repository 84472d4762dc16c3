#pragma once

#include <Eigen/Core>

namespace bw {

/// A vertex's whole trajectory in a few numbers: vertices that lie close together and move alike have similar features.
///
/// The first three are its rest position. The next twelve are its offset from there, projected on the motion's four
/// principal components over time. The last is zero.
using TrajectoryFeatures = Eigen::Array<float, 16, 1>;

/// Those principal components, with a row for each frame.
using TimeCurves = Eigen::Matrix<float, Eigen::Dynamic, 4>;

} // namespace bw
