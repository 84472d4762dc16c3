// Kernels that move the bones. Each lane solves one frame.
#include "backend/pose_step.hpp"
#include "cpu/lanes.hpp"

namespace bw::cpu::BW_SIMD {
namespace {

/// One thread takes all the bones.
struct Alone {
    static constexpr size_t size = 1;
    BW_INLINE static size_t rank() { return 0; }
    BW_INLINE static void wait() {}
    BW_INLINE static Lanes total(const Lanes& value) { return value; }
};

/// Each point's target, summed about its bones' centres: a small piece far from the origin would be lost in
/// the rounding otherwise.
void sum_targets(const Scene& scene, const MomentTask& task, Pose* sums) {
    for (size_t point = task.first_point; point < task.end_point; ++point) {
        const Influence* slots = scene.skin + point * scene.skin_width;
        for (size_t k = 0; k < scene.skin_width && slots[k].weight > 0; ++k) {
            const float share = slots[k].weight * scene.importance[point] * scene.weight_cap[point];
            const Vec force = path_at(scene.paths, scene, point, task.block) * Lanes(share);
            Pose& sum = sums[slots[k].bone];
            Mat linear = sum.linear + outer(force, as<Lanes>(scene.rest[point] - task.bodies[slots[k].bone].centre));
            if (task.normal_weight > 0)
                linear = linear + outer(path_at(scene.normal_paths, scene, point, task.block),
                                        as<Lanes>(scene.rest_normals[point] * (share * task.normal_weight)));
            sum = {linear, sum.translation + force};
        }
    }
}

/// Gaps are small, so they can be summed about the origin, once for all of a point's bones.
template <bool with_normals> Lanes sum_gaps(const Scene& scene, const MomentTask& task, Pose* sums) {
    Lanes error(0);
    for (size_t point = task.first_point; point < task.end_point; ++point) {
        const Pose pose = blended_pose(scene, point, task.block);
        const Vec gap = path_at(scene.paths, scene, point, task.block) - pose * as<Lanes>(scene.rest[point]);
        const Lanes square = squared(gap), importance(scene.importance[point]);
        const Lanes share = importance * capped_gap_weight(square, scene.weight_cap[point], task.tail_weight);
        error += square * importance;

        Pose moment{{}, gap * share};
        if constexpr (with_normals) {
            const Vec normal = as<Lanes>(scene.rest_normals[point]);
            const Vec normal_gap = path_at(scene.normal_paths, scene, point, task.block) - pose.linear * normal;
            moment.linear = outer(normal_gap * (share * Lanes(task.normal_weight)), normal) +
                            outer(moment.translation, as<Lanes>(scene.rest[point]));
        } else {
            moment.linear = outer(moment.translation, as<Lanes>(scene.rest[point]));
        }
        const Influence* slots = scene.skin + point * scene.skin_width;
        for (size_t k = 0; k < scene.skin_width && slots[k].weight > 0; ++k)
            sums[slots[k].bone] = sums[slots[k].bone] + moment * Lanes(slots[k].weight);
    }
    for (size_t b = 0; b < scene.bones; ++b)
        sums[b].linear = sums[b].linear - outer(sums[b].translation, as<Lanes>(task.bodies[b].centre));
    return error;
}

} // namespace

void sum_moments(const Scene& scene, const MomentTask& task) {
    Pose* sums = reinterpret_cast<Pose*>(task.sums);
    for (size_t b = 0; b < scene.bones; ++b) sums[b] = Pose::zero();
    Lanes error(0);
    if (task.of_gaps) error = (task.normal_weight > 0 ? sum_gaps<true> : sum_gaps<false>)(scene, task, sums);
    else sum_targets(scene, task, sums);
    *reinterpret_cast<Lanes*>(sums + scene.bones) = error;
}

void fit_rigid(const Scene& scene, size_t block, const Body* bodies, const float* moments) {
    const Lanes mask = frame_mask(scene, block);
    for (size_t b = 0; b < scene.bones; ++b) {
        if (bodies[b].mass == 0) continue;
        const Pose& moment = reinterpret_cast<const Pose*>(moments)[b];
        poses_of(scene.poses, scene, b)[block] = rigid_pose(moment, bodies[b]) * mask;
    }
}

void refine_poses(const Scene& scene, const PoseTask& task) {
    const Linkage linkage{scene.bones,    task.bodies, task.coupling_starts, task.coupling_starts + 1,
                          task.couplings, task.damping};
    PoseSystem<Lanes, Alone> system(linkage, reinterpret_cast<const Pose*>(task.moments),
                                    reinterpret_cast<Lanes*>(task.scratch), {});
    for (size_t b = 0; b < scene.bones; ++b) system.set_pose(b, poses_of(scene.poses, scene, b)[task.block]);
    system.solve(task.iterations);
    system.shorten_until_better();
    for (size_t b = 0; b < scene.bones; ++b)
        system.move(b, task.momentum, poses_of(scene.poses, scene, b)[task.block],
                    poses_of(task.previous, scene, b)[task.block]);
}

} // namespace bw::cpu::BW_SIMD
