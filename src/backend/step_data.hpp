// The plain data that passes between the parts of a backend's steps, on any device.
#pragma once

#include <cstdint>

#include "core/math.hpp"

namespace bw {

/// A bone's diagonal block of the normal equations in backend/pose_step.hpp. It has the form of a rigid body's mass
/// properties, where each of the bone's points has a mass that comes from its weight and its importance.
struct BoneMass {
    Vec3f centre;
    float mass; ///< zero for a bone that must not move
    Mat3<float> inertia;
    Mat3<float> inverse_inertia;
    Mat3<float> second_moment; ///< about the centre; only for a first fit of bones that scale
};

/// In the order of `bw_bone_scale`.
enum class BoneScale : uint32_t { none, uniform, axes };

/// How a bone may scale.
struct BoneScaling {
    BoneScale kind = BoneScale::none;
    Mat3<float> axes{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}; ///< the bone's own, in the rest pose; a rotation
};

/// The ball joint by which a bone hangs from another. Such a bone only rotates.
struct BallJoint {
    int32_t parent = -1; ///< an earlier bone; below zero for a free bone
    Vec3f position{};    ///< in the rest pose
};

/// What holds bones with joints to poses that an animator could have made: see backend/articulation.hpp.
struct ChainStiffness {
    float of_joints = 0; ///< the cost of a joint's squared angle, beside the sum of the points' squared gaps
    float of_skin = 0;   ///< how hard bones that share points are held together, from 0 to 1
};

/// No bone is scaled by less. Engines invert bones' matrices and normalise skinned normals, and a zero breaks both.
constexpr float least_bone_scale = 1e-5F;

/// The block of the normal equations for two bones a and b, without their rotations. It is the sum of `w_a w_b q_a
/// q_b'` over the points that both influence, where `q` is the point's rest position relative to that bone's centre,
/// with a fourth coordinate of one.
struct Coupling {
    float sums[4][4];
    uint32_t other;
};

/// How many numbers of scratch memory `PoseSystem` needs for each bone on each frame.
BW_INLINE constexpr size_t pose_scratch(bool scales_or_joints) { return scales_or_joints ? 100 : 48; }

constexpr size_t max_detail_keys = 64;

constexpr int max_candidates = 16;

/// The bones that one point chooses from.
struct Candidates {
    uint32_t bones[max_candidates];
    float weights[max_candidates]; ///< the current weights
    float prior[max_candidates];   ///< the weights that smoothness pulls towards
    int count;
    int own; ///< the first this many are the point's own influences, which warm-start the search
};

/// One point's error, and the normal equations of its rest offset, as means over the frames. M is the linear part of
/// the point's blended transform, and r is its gap.
struct Residual {
    float error;      ///< r'r
    float worst;      ///< the largest r'r
    Vec3f rhs;        ///< M'r
    Mat3<float> gram; ///< M'M
};

} // namespace bw
