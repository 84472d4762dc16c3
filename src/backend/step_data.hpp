// The plain data that passes between the parts of a backend's steps, on any device.
#pragma once

#include <cstdint>

#include "core/math.hpp"

namespace bw {

/// How a bone's skin resists its motion: the bone's own block of the poses' system.
struct Body {
    Vec3f centre;
    float mass; ///< zero for a bone that must not move
    Mat3<float> inertia;
    Mat3<float> inverse_inertia;
};

/// How moving one bone moves another's skin: the sum of `w_a w_b q_a q_b'` over their shared points, where
/// `q` is the point's place relative to that bone's centre, with a fourth coordinate of one.
struct Coupling {
    float sums[4][4];
    uint32_t other;
};

/// The numbers that the poses' system needs for each bone, on each frame.
constexpr size_t pose_scratch = 48;

constexpr int max_candidates = 16;

/// The bones that one point chooses from.
struct Candidates {
    uint32_t bones[max_candidates];
    float weights[max_candidates]; ///< as they are now
    float prior[max_candidates];   ///< the weights that smoothness pulls towards
    int count;
    int own; ///< this many, at the front, are where the search starts
};

/// Means over the frames for one point, where M is its blended matrix and r its gap.
struct Residual {
    float error;           ///< r'r
    float worst;           ///< the largest r'r
    Vec3f pull;            ///< M'r
    Mat3<float> stiffness; ///< M'M
};

} // namespace bw
