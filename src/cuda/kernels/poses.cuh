// Kernels that move the bones: before and after cuBLAS sums the moments, and around cuSOLVER's factorisations.
#pragma once

#include "backend/pose_step.hpp"
#include "cuda/kernels/scene.cuh"

namespace bw::cuda {

BW_DEVICE void set_lever(float* lever, const Vec3f& arm, float fourth) {
    lever[0] = arm.x;
    lever[1] = arm.y;
    lever[2] = arm.z;
    lever[3] = fourth;
}

BW_DEVICE void run(const FillLevers& task, size_t item) {
    const Scene& scene = task.scene;
    const size_t bone = item % scene.bones, in_tile = item / scene.bones, point = task.first_point + in_tile;
    const float share = weight_of(scene, point, bone) * (task.of_gaps ? 1 : mass_of(scene, point));
    float* lever = &task.levers[4 * (in_tile * scene.channels * scene.bones + bone)];
    set_lever(lever, (rest_of(scene, point) - task.bodies[bone].centre) * share, share);
    if (scene.channels == 2)
        set_lever(lever + 4 * scene.bones, scene.rest_normals[point] * (share * task.normal_weight), 0);
}

BW_DEVICE void run(const WeighGaps& task, Team team) {
    const Scene& scene = task.scene;
    const size_t frame = team.piece(), rows = task.points * scene.channels;
    float error = 0;
    for (size_t in_tile = team.rank(); in_tile < task.points; in_tile += Team::size) {
        const size_t point = task.first_point + in_tile;
        const Affine<float> pose = blended_pose(scene, point, frame);
        const Vec3f gap = target_of(scene, point, frame) - pose * rest_of(scene, point);
        const float importance = importance_of(scene, point);
        const float share = importance * capped_gap_weight(squared(gap), weight_cap_of(scene, point), task.tail_weight);
        error += importance * squared(gap);
        set_entry(task.gaps.get(), rows, in_tile * scene.channels, frame, gap * share);
        if (scene.channels == 1) continue;
        const Vec3f normal_gap = target_normal_of(scene, point, frame) - pose.linear * scene.rest_normals[point];
        set_entry(task.gaps.get(), rows, 2 * in_tile + 1, frame, normal_gap * share);
    }
    error = team.total(error);
    if (team.rank() == 0) task.frame_errors[frame] = error + (task.first_point > 0 ? task.frame_errors[frame] : 0);
}

/// From the product of the levers with the frame matrix or the gaps.
BW_DEVICE Affine<float> moment_of(In<float> moments, size_t bones, size_t bone, size_t frame) {
    const auto column = [&](size_t i) { return entry(moments.get(), 4 * bones, 4 * bone + i, frame); };
    return {{column(0), column(1), column(2)}, column(3)};
}

BW_DEVICE void run(const FitRigid& task, size_t item) {
    const Scene& scene = task.scene;
    const size_t bone = item / scene.frames, frame = item % scene.frames;
    if (task.bodies[bone].mass == 0) return;
    scene.poses[item] = {rigid_pose(moment_of(task.moments, scene.bones, bone, frame), task.bodies[bone])};
}

BW_DEVICE Twist<float> unit_twist(size_t axis) {
    const auto at = [axis](size_t place) { return place == axis ? 1.0F : 0.0F; };
    return {{at(0), at(1), at(2)}, {at(3), at(4), at(5)}};
}

BW_DEVICE Twist<float>& twist_at(float* numbers) { return *reinterpret_cast<Twist<float>*>(numbers); }

/// The damping, and the least inertia about any axis that the bone's skin cannot feel. Iterating hardly moves along
/// such an axis, but a factorisation would. About the others this adds next to nothing.
BW_DEVICE Twist<float> steadying(const Body& body, const Coupling& own, float damping, const Twist<float>& motion) {
    const auto least = float(least_inertia(body, own));
    return resistance(body, motion) * damping + Twist<float>{body.inverse_inertia * motion.turn * least * least, {}};
}

/// A bone's six rows of the lower triangle. One that must not move gets the identity, and no load.
BW_DEVICE void run(const BuildSystems& task, size_t item) {
    const PoseTask& pose = task.pose;
    const Scene& scene = pose.scene;
    const size_t bone = item % scene.bones, system = item / scene.bones, frame = pose.first_frame + system;
    const size_t size = 6 * scene.bones;
    float* rows = &task.matrices[system * size * size + 6 * bone];
    float* load = &pose.vectors[system * size + 6 * bone];
    if (bone == 0) {
        task.matrix_list[system] = rows;
        task.vector_list[system] = load;
    }

    const Body& body = pose.bodies[bone];
    const Mat3<float> rotation = pose_of(scene, bone, frame).linear;
    twist_at(load) =
        body.mass == 0 ? Twist<float>{} : wrench(rotation, moment_of(pose.moments, scene.bones, bone, frame));
    for (size_t axis = 0; axis < 6 && body.mass == 0; ++axis)
        twist_at(rows + (6 * bone + axis) * size) = unit_twist(axis);

    for (size_t c = pose.lists.coupling_starts[bone]; c < pose.lists.coupling_ends[bone]; ++c) {
        const Coupling& coupling = pose.lists.couplings[c];
        const size_t other = coupling.other;
        if (other > bone || pose.bodies[other].mass == 0) continue;
        const Mat3<float> other_rotation = pose_of(scene, other, frame).linear;
        for (size_t axis = 0; axis < 6; ++axis) {
            Affine<float> moment = Affine<float>::zero();
            add_coupled(coupling, linear_change(other_rotation, unit_twist(axis)), moment);
            Twist<float> response = wrench(rotation, moment);
            if (other == bone) response = response + steadying(body, coupling, pose.damping, unit_twist(axis));
            twist_at(rows + (6 * other + axis) * size) = response;
        }
    }
}

/// Takes cuSOLVER's solution, if there is one that is all numbers.
BW_DEVICE bool take_solution(const MoveBones& task, PoseSystem<float, Team>& system, Team team) {
    const size_t bones = task.pose.scene.bones;
    if (!task.pose.vectors || task.failures[team.piece()] != 0 || task.failures[task.frames] != 0) return false;
    float size = 0;
    for (size_t bone = team.rank(); bone < bones; bone += Team::size) {
        const Twist<float> step = twist_at(&task.pose.vectors[6 * (team.piece() * bones + bone)]);
        system.set_step(bone, step);
        size += dot(step, step);
    }
    return team.total(size) < 1e30F;
}

BW_DEVICE void run(const MoveBones& task, Team team) {
    const PoseTask& pose = task.pose;
    const Scene& scene = pose.scene;
    const size_t bones = scene.bones, frame = pose.first_frame + team.piece();
    float* scratch = &task.scratch[team.piece() * bones * MoveBones::scratch_floats];
    auto* moments = reinterpret_cast<Affine<float>*>(scratch + bones * pose_scratch);
    const Linkage linkage{bones,
                          pose.bodies.get(),
                          pose.lists.coupling_starts.get(),
                          pose.lists.coupling_ends.get(),
                          pose.lists.couplings.get(),
                          pose.damping};

    PoseSystem<float, Team> system(linkage, moments, scratch, team);
    for (size_t bone = team.rank(); bone < bones; bone += Team::size) {
        moments[bone] = moment_of(pose.moments, bones, bone, frame);
        system.set_pose(bone, pose_of(scene, bone, frame));
    }
    if (!take_solution(task, system, team)) system.solve(task.iterations);
    system.shorten_until_better();
    for (size_t bone = team.rank(); bone < bones; bone += Team::size) {
        const size_t at = bone * scene.frames + frame;
        system.move(bone, task.momentum, scene.poses[at].affine, task.previous[at].affine);
    }
}

} // namespace bw::cuda
