// The kernels that solve the bones' poses, with the arithmetic of backend/pose_step.hpp. Each lane solves one frame.
#include "backend/pose_step.hpp"
#include "cpu/lanes.hpp"

namespace bw::cpu::BW_SIMD {
namespace {

/// The `Group` of a `PoseSystem` in which one thread takes all the bones.
struct SingleThread {
    static constexpr size_t size = 1;
    BW_INLINE static size_t rank() { return 0; }
    BW_INLINE static void sync() {}
    BW_INLINE static Lanes reduce_sum(const Lanes& value) { return value; }
};

/// The moments of the targets. They are summed about each bone's centre, because a small piece far from the origin
/// would otherwise be lost to rounding.
void sum_targets(const FitView fit, const MomentTask task, Pose* sums) {
    for (size_t point = task.first_point; point < task.end_point; ++point) {
        const Influence* slots = fit.skin + point * fit.skin_width;
        for (size_t k = 0; k < fit.skin_width && slots[k].weight > 0; ++k) {
            const float weight = slots[k].weight * fit.importance[point] * fit.weight_cap[point];
            const Vec weighted_target = path_at(fit.paths, fit, point, task.block) * Lanes(weight);
            Pose& sum = sums[slots[k].bone];
            Mat linear = sum.linear +
                         outer(weighted_target, as<Lanes>(fit.rest[point] - task.bone_masses[slots[k].bone].centre));
            if (task.normal_weight > 0)
                linear = linear + outer(path_at(fit.normal_paths, fit, point, task.block),
                                        as<Lanes>(fit.rest_normals[point] * (weight * task.normal_weight)));
            sum = {linear, sum.translation + weighted_target};
        }
    }
}

/// A point's gap, and its normal's.
struct GapPair {
    Vec position, normal;
};

template <bool with_normals> BW_INLINE GapPair gaps_at(const FitView& fit, size_t point, size_t block) {
    const Pose pose = linear_blend(fit, point, block);
    const Vec gap = path_at(fit.paths, fit, point, block) - pose * as<Lanes>(fit.rest[point]);
    if constexpr (!with_normals) return {gap, Vec::zero()};
    const Vec& target = path_at(fit.normal_paths, fit, point, block);
    const Vec skinned = pose.linear * as<Lanes>(fit.rest_normals[point]);
    return {gap, fit.scalings != nullptr ? scaled_normal_gap(target, skinned, pose.linear) : target - skinned};
}

/// Finds where each bone's influences reach the task's first point.
void find_first_influences(const FitView& fit, const MomentTask& task) {
    for (size_t b = 0; b < fit.bones; ++b) {
        uint32_t low = task.influence_starts[b], high = task.influence_starts[b + 1];
        while (low < high) {
            const uint32_t middle = low + (high - low) / 2;
            if (task.influences[middle].point < task.first_point) low = middle + 1;
            else high = middle;
        }
        task.scratch[b] = low;
    }
}

/// Adds the `moments` of the points from `first` to `end` to their bones'. Bone by bone, a sum stays in registers.
BW_INLINE void add_to_bones(const FitView& fit, const MomentTask& task, size_t first, size_t end, const Pose* moments) {
    for (size_t b = 0; b < fit.bones; ++b) {
        const PointWeight *next = task.influences + task.scratch[b],
                          *last = task.influences + task.influence_starts[b + 1];
        if (next == last || next->point >= end) continue;
        Pose sum = reinterpret_cast<const Pose*>(task.sums)[b];
        for (; next != last && next->point < end; ++next)
            sum = sum + moments[next->point - first] * Lanes(next->weight);
        reinterpret_cast<Pose*>(task.sums)[b] = sum;
        task.scratch[b] = uint32_t(next - task.influences);
    }
}

/// The moments of the gaps. Gaps are small, so they can be summed about the origin, once for all of a point's bones.
/// Each stage takes several points, since one point's steps wait on each other and do not fit the registers.
template <bool with_normals> Lanes sum_gaps(const FitView fit, const MomentTask task, Pose* sums) {
    constexpr size_t at_once = lanes > 8 ? 24 : 32; // points, whose moments fit the first cache
    find_first_influences(fit, task);
    Lanes error(0);
    for (size_t first = task.first_point; first < task.end_point; first += at_once) {
        const size_t count = task.end_point - first < at_once ? task.end_point - first : at_once;
        GapPair gaps[at_once];
        for (size_t i = 0; i < count; ++i) gaps[i] = gaps_at<with_normals>(fit, first + i, task.block);
        Lanes weights[at_once];
        for (size_t i = 0; i < count; ++i) {
            const Lanes square = squared(gaps[i].position), importance(fit.importance[first + i]);
            weights[i] = importance * capped_gap_weight(square, fit.weight_cap[first + i], task.tail_weight);
            error += square * importance;
        }
        Pose moments[at_once];
        for (size_t i = 0; i < count; ++i) {
            const Vec gap = gaps[i].position * weights[i];
            moments[i] = {outer(gap, as<Lanes>(fit.rest[first + i])), gap};
            if constexpr (with_normals)
                moments[i].linear = outer(gaps[i].normal * (weights[i] * Lanes(task.normal_weight)),
                                          as<Lanes>(fit.rest_normals[first + i])) +
                                    moments[i].linear;
        }
        add_to_bones(fit, task, first, first + count, moments);
    }
    for (size_t b = 0; b < fit.bones; ++b)
        sums[b].linear = sums[b].linear - outer(sums[b].translation, as<Lanes>(task.bone_masses[b].centre));
    return error;
}

template <class Bone> void refine_poses_as(const FitView& fit, const PoseTask& task) {
    const CouplingMatrix matrix{fit.bones,      task.bone_masses, task.coupling_starts, task.coupling_starts + 1,
                                task.couplings, task.damping,     fit.scalings,         task.joints,
                                task.stiffness};
    PoseSystem<Lanes, SingleThread, Bone> system(matrix, reinterpret_cast<Pose*>(task.moments),
                                                 reinterpret_cast<Lanes*>(task.scratch), {});
    for (size_t b = 0; b < fit.bones; ++b) system.set_pose(b, poses_of(fit.poses, fit, b)[task.block]);
    system.solve(task.iterations);
    system.backtrack();
    Pose* poses = poses_of(fit.poses, fit, 0) + task.block;
    system.move(task.momentum, poses, poses_of(task.previous, fit, 0) + task.block, fit.blocks);
    for (size_t b = 0; b < fit.bones && Bone::scales; ++b) // spare lanes got the least scale
        poses[b * fit.blocks] = poses[b * fit.blocks] * frame_mask(fit, task.block);
}

} // namespace

void sum_moments(const FitView& fit, const MomentTask& task) {
    Pose* sums = reinterpret_cast<Pose*>(task.sums);
    for (size_t b = 0; b < fit.bones; ++b) sums[b] = Pose::zero();
    Lanes error(0);
    if (task.influence_starts != nullptr)
        error = (task.normal_weight > 0 ? sum_gaps<true> : sum_gaps<false>)(fit, task, sums);
    else sum_targets(fit, task, sums);
    *reinterpret_cast<Lanes*>(sums + fit.bones) = error;
}

void fit_rigid(const FitView& fit, size_t block, const BoneMass* bone_masses, const float* moments, float error) {
    const Lanes mask = frame_mask(fit, block);
    for (size_t b = 0; b < fit.bones; ++b) {
        if (bone_masses[b].mass == 0) continue;
        const Pose& moment = reinterpret_cast<const Pose*>(moments)[b];
        const BoneScale kind = fit.scalings != nullptr ? fit.scalings[b].kind : BoneScale::none;
        poses_of(fit.poses, fit, b)[block] = scaled_pose(moment, bone_masses[b], kind, error) * mask;
    }
}

void refine_poses(const FitView& fit, const PoseTask& task) {
    if (fit.scalings != nullptr) refine_poses_as<ScalingBone<Lanes>>(fit, task);
    else refine_poses_as<RigidBone<Lanes>>(fit, task);
}

} // namespace bw::cpu::BW_SIMD
