// The SIMD type of the instruction set that this file is compiled for, and access to a fit's arrays as that type.
// A store of that type may alias anything, so a hot loop takes its arguments by value, or it would read them again
// after each one.
#pragma once

#include <xsimd/xsimd.hpp>

#include "cpu/kernels.hpp"

namespace bw::cpu::BW_SIMD {

using Lanes = xsimd::batch<float>;
constexpr size_t lanes = Lanes::size;
static_assert(lanes <= max_lanes);

using Vec = Vec3<Lanes>;
using Mat = Mat3<Lanes>;
using Pose = Affine<Lanes>;

BW_INLINE float sum_of(const Lanes& values) {
#if XSIMD_VERSION_MAJOR < 9
    return xsimd::hadd(values);
#else
    return xsimd::reduce_add(values);
#endif
}

BW_INLINE const Vec& path_at(const float* paths, const FitView& fit, size_t point, size_t block) {
    return reinterpret_cast<const Vec*>(paths)[path_index(point, block, fit.blocks)];
}

BW_INLINE Vec& path_at(float* paths, const FitView& fit, size_t point, size_t block) {
    return reinterpret_cast<Vec*>(paths)[path_index(point, block, fit.blocks)];
}

BW_INLINE Pose* poses_of(float* poses, const FitView& fit, size_t bone) {
    return reinterpret_cast<Pose*>(poses) + bone * fit.blocks;
}

/// The weighted sum of a point's bones.
BW_INLINE Pose linear_blend(const FitView& fit, size_t point, size_t block) {
    const Influence* slots = fit.skin + point * fit.skin_width;
    Pose sum = poses_of(fit.poses, fit, slots[0].bone)[block] * Lanes(slots[0].weight);
    for (size_t k = 1; k < fit.skin_width && slots[k].weight > 0; ++k)
        sum = sum + poses_of(fit.poses, fit, slots[k].bone)[block] * Lanes(slots[k].weight);
    return sum;
}

/// Zero in the first lane, one in the second, and so on.
BW_INLINE Lanes lane_numbers() {
    float numbers[lanes];
    for (size_t lane = 0; lane < lanes; ++lane) numbers[lane] = float(lane);
    return Lanes::load_unaligned(numbers);
}

/// One in the lanes of a block that hold a frame, zero in the rest.
BW_INLINE Lanes frame_mask(const FitView& fit, size_t block) {
    return select(lane_numbers() < Lanes(float(fit.frames - block * lanes)), Lanes(1), Lanes(0));
}

// Defined in the *_kernels.cpp files; `Kernels` says what each is for.
void gather_positions(const FrameBlock& frames, const uint32_t* vertices, size_t count, float* out);
void pack_paths(const PackTask& task);
void single_errors(const FitView& fit, const uint32_t* points, size_t count, const uint32_t* starts,
                   const uint32_t* bones, float* errors);
Residual residual(const FitView& fit, size_t point, bool with_offset);
void sum_moments(const FitView& fit, const MomentTask& task);
void fit_rigid(const FitView& fit, size_t block, const BoneMass* bone_masses, const float* moments, float error);
void refine_poses(const FitView& fit, const PoseTask& task);
void solve_weights(const FitView& fit, const WeightTask& task);
void solve_detail(const FitView& fit, const DetailTask& task);
void delta_mush(const MushTask& task);
void fit_shapes(const ShapeTask& task);
void play_vertices(const PlayTask& task);
void compare_surface(const SurfaceTask& given);

} // namespace bw::cpu::BW_SIMD
