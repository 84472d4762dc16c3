#pragma once

#include <span>
#include <vector>

#include "rig/model.hpp"

namespace bw {

Quaternion<double> to_quaternion(const Mat3<double>& rotation);

/// What is left out is shear.
Trs nearest_trs(const Affine<double>& matrix);

/// Of quaternions in a row: none points away from the one before it.
void keep_signs(std::vector<float>& values);

struct Keying {
    bool with_scale = false;
    double fps = 0; ///< key at this rate, and at the last time; zero for the given times
};

/// Adds a node's translation, rotation and perhaps scale channels to a clip. No rotation key flips sign against
/// the one before.
void add_keys(Clip& clip, uint32_t node, std::span<const float> times, std::span<const Trs> keys, const Keying& keying);

/// XYZ Euler angles (X is applied first), each set as near to the one before as the rotation allows.
std::vector<Vec3d> continuous_euler(std::span<const Quaternion<double>> rotations);

} // namespace bw
