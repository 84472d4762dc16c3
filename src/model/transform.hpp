// From matrices to the translation, rotation and scale that nodes and keyframes store.
#pragma once

#include <span>
#include <vector>

#include "model/model.hpp"

namespace bw {

/// Of a matrix that is a rotation.
Quaternion<double> to_quaternion(const Mat3<double>& rotation);

/// What is left out is shear.
Trs nearest_trs(const Affine<double>& matrix);

/// XYZ Euler angles (X is applied first), each set as near to the one before as the rotation allows.
std::vector<Vec3d> continuous_euler(std::span<const Quaternion<double>> rotations);

} // namespace bw
