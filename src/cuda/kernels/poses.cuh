// The kernels that solve the bones' poses, with the arithmetic of backend/pose_step.hpp. They run before and after
// cuBLAS sums the moments, and before and after cuSOLVER factorises the normal equations.
#pragma once

#include "backend/pose_step.hpp"
#include "cuda/kernels/fit_view.cuh"

namespace bw::cuda {

BW_DEVICE void set_entries(float* entries, const Vec3f& xyz, float fourth) {
    entries[0] = xyz.x;
    entries[1] = xyz.y;
    entries[2] = xyz.z;
    entries[3] = fourth;
}

BW_DEVICE void run(const FillSkinningMatrix& task, size_t item) {
    const FitView& fit = task.fit;
    const size_t bone = item % fit.bones, in_tile = item / fit.bones, point = task.first_point + in_tile;
    const float weight = weight_of(fit, point, bone) * (task.of_gaps ? 1 : mass_of(fit, point));
    float* entries = &task.skinning_matrix[4 * (in_tile * fit.channels * fit.bones + bone)];
    set_entries(entries, (rest_of(fit, point) - task.bone_masses[bone].centre) * weight, weight);
    if (fit.channels == 2)
        set_entries(entries + 4 * fit.bones, fit.rest_normals[point] * (weight * task.normal_weight), 0);
}

BW_DEVICE void run(const WeighGaps& task, ThreadBlock block) {
    const FitView& fit = task.fit;
    const size_t frame = block.index(), rows = task.points * fit.channels;
    float error = 0;
    for (size_t in_tile = block.rank(); in_tile < task.points; in_tile += ThreadBlock::size) {
        const size_t point = task.first_point + in_tile;
        const Affine<float> pose = linear_blend(fit, point, frame);
        const Vec3f gap = target_of(fit, point, frame) - pose * rest_of(fit, point);
        const float importance = importance_of(fit, point);
        const float weight = importance * capped_gap_weight(squared(gap), weight_cap_of(fit, point), task.tail_weight);
        error += importance * squared(gap);
        set_entry(task.gaps.get(), rows, in_tile * fit.channels, frame, gap * weight);
        if (fit.channels == 1) continue;
        const Vec3f target = target_normal_of(fit, point, frame), skinned = pose.linear * fit.rest_normals[point];
        const Vec3f normal_gap = fit.scalings ? scaled_normal_gap(target, skinned, pose.linear) : target - skinned;
        set_entry(task.gaps.get(), rows, 2 * in_tile + 1, frame, normal_gap * weight);
    }
    error = block.reduce_sum(error);
    if (block.rank() == 0) task.frame_errors[frame] = error + (task.first_point > 0 ? task.frame_errors[frame] : 0);
}

/// Reads a bone's moment from the product of the skinning matrix with the frame matrix or the gaps.
BW_DEVICE Affine<float> moment_of(In<float> moments, size_t bones, size_t bone, size_t frame) {
    const auto column = [&](size_t i) { return entry(moments.get(), 4 * bones, 4 * bone + i, frame); };
    return {{column(0), column(1), column(2)}, column(3)};
}

BW_DEVICE void run(const FitRigid& task, size_t item) {
    const FitView& fit = task.fit;
    const size_t bone = item / fit.frames, frame = item % fit.frames;
    if (task.bone_masses[bone].mass == 0) return;
    const BoneScale kind = fit.scalings ? fit.scalings[bone].kind : BoneScale::none;
    fit.poses[item] = {
        scaled_pose(moment_of(task.moments, fit.bones, bone, frame), task.bone_masses[bone], kind, task.error)};
}

BW_DEVICE Vec6<float> unit_vec6(size_t axis) {
    const auto at = [axis](size_t place) { return place == axis ? 1.0F : 0.0F; };
    return {{at(0), at(1), at(2)}, {at(3), at(4), at(5)}};
}

BW_DEVICE Vec6<float>& vec6_at(float* numbers) { return *reinterpret_cast<Vec6<float>*>(numbers); }

/// The damping, plus the least inertia about any axis whose rotation does not move the bone's points. Conjugate
/// gradients hardly rotate about such an axis, but a factorisation would. About the other axes this adds almost
/// nothing.
BW_DEVICE Vec6<float> regularisation(const BoneMass& bone_mass, const Coupling& own, float damping,
                                     const Vec6<float>& delta) {
    const auto least = float(least_inertia(bone_mass, own));
    return RigidBone<float>::apply_diagonal_block(bone_mass, delta) * damping +
           Vec6<float>{bone_mass.inverse_inertia * delta.rotation * least * least, {}};
}

/// Fills a bone's six rows of the lower triangle. A bone that must not move gets the identity and a zero right-hand
/// side.
BW_DEVICE void run(const BuildSystems& task, size_t item) {
    const PoseTask& pose = task.pose;
    const FitView& fit = pose.fit;
    const size_t bone = item % fit.bones, system = item / fit.bones, frame = pose.first_frame + system;
    const size_t size = 6 * fit.bones;
    float* rows = &task.matrices[system * size * size + 6 * bone];
    float* rhs = &pose.vectors[system * size + 6 * bone];
    if (bone == 0) {
        task.matrix_list[system] = rows;
        task.vector_list[system] = rhs;
    }

    const BoneMass& bone_mass = pose.bone_masses[bone];
    const RigidBone<float> own{pose_of(fit, bone, frame)};
    vec6_at(rhs) = bone_mass.mass == 0 ? Vec6<float>{}
                                       : own.apply_jacobian_transpose(moment_of(pose.moments, fit.bones, bone, frame));
    for (size_t axis = 0; axis < 6 && bone_mass.mass == 0; ++axis)
        vec6_at(rows + (6 * bone + axis) * size) = unit_vec6(axis);

    for (size_t c = pose.lists.coupling_starts[bone]; c < pose.lists.coupling_ends[bone]; ++c) {
        const Coupling& coupling = pose.lists.couplings[c];
        const size_t other = coupling.other;
        if (other > bone || pose.bone_masses[other].mass == 0) continue;
        const RigidBone<float> coupled{pose_of(fit, other, frame)};
        for (size_t axis = 0; axis < 6; ++axis) {
            Affine<float> moment = Affine<float>::zero();
            add_coupled(coupling, coupled.apply_jacobian(unit_vec6(axis)), moment);
            Vec6<float> column = own.apply_jacobian_transpose(moment);
            if (other == bone) column = column + regularisation(bone_mass, coupling, pose.damping, unit_vec6(axis));
            vec6_at(rows + (6 * other + axis) * size) = column;
        }
    }
}

/// Takes cuSOLVER's solution as the step. Returns false if there is none, or if it is not finite.
BW_DEVICE bool take_solution(const MoveBones& task, PoseSystem<float, ThreadBlock, RigidBone<float>>& system,
                             ThreadBlock block) {
    const size_t bones = task.pose.fit.bones;
    if (!task.pose.vectors || task.failures[block.index()] != 0 || task.failures[task.frames] != 0) return false;
    float size = 0;
    for (size_t bone = block.rank(); bone < bones; bone += ThreadBlock::size) {
        const Vec6<float> step = vec6_at(&task.pose.vectors[6 * (block.index() * bones + bone)]);
        system.set_step(bone, step);
        size += dot(step, step);
    }
    return block.reduce_sum(size) < 1e30F;
}

template <class Bone> BW_DEVICE void move_bones_as(const MoveBones& task, ThreadBlock block) {
    const PoseTask& pose = task.pose;
    const FitView& fit = pose.fit;
    const size_t bones = fit.bones, frame = pose.first_frame + block.index();
    float* scratch = &task.scratch[block.index() * bones * MoveBones::scratch_floats(fit)];
    auto* moments = reinterpret_cast<Affine<float>*>(scratch + bones * MoveBones::scratch_floats(fit)) - bones;
    const CouplingMatrix matrix{bones,
                                pose.bone_masses.get(),
                                pose.lists.coupling_starts.get(),
                                pose.lists.coupling_ends.get(),
                                pose.lists.couplings.get(),
                                pose.damping,
                                fit.scalings.get(),
                                fit.joints.get(),
                                task.stiffness};

    PoseSystem<float, ThreadBlock, Bone> system(matrix, moments, scratch, block);
    for (size_t bone = block.rank(); bone < bones; bone += ThreadBlock::size) {
        moments[bone] = moment_of(pose.moments, bones, bone, frame);
        system.set_pose(bone, pose_of(fit, bone, frame));
    }
    bool solved = false;
    if constexpr (!Bone::scales) solved = take_solution(task, system, block);
    if (pose.vectors && block.rank() == 0)
        atomicAdd(solved ? &task.factorisations[0].solved : &task.factorisations[0].failed, 1U);
    if (!solved) system.solve(task.iterations);
    system.backtrack();
    static_assert(sizeof(StoredPose) == sizeof(Affine<float>));
    system.move(task.momentum, &fit.poses[frame].affine, &task.previous[frame].affine, fit.frames);
}

BW_DEVICE void run(const MoveBones& task, ThreadBlock block) {
    if (task.pose.fit.scalings) move_bones_as<ScalingBone<float>>(task, block);
    else move_bones_as<RigidBone<float>>(task, block);
}

} // namespace bw::cuda
