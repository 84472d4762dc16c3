// Kernels that give the bind mesh its normals.
#pragma once

#include "cuda/kernels/views.cuh"

namespace bw::cuda {

BW_DEVICE void run(const UnitNormals& task, size_t vertex) {
    task.normals[vertex] = direction_of(smooth_normal(task.view, task.positions.get(), vertex));
}

BW_DEVICE void run(const SumRestNormals& task, size_t vertex) {
    const Influence* slots = influences_of(task.skin, vertex);
    Vec3f sum = task.sums[vertex];
    for (size_t frame = 0; frame < task.run.count; ++frame) {
        const Vec3f normal = smooth_normal(task.view, positions_of(task.run, frame), vertex);
        for (size_t k = 0; k < task.skin.width; ++k) {
            const StoredPose pose = task.poses[slots[k].bone * task.frames + task.run.first + frame];
            sum += transposed(pose.affine.linear) * normal * (slots[k].weight * task.unit_area);
        }
    }
    task.sums[vertex] = task.run.first + task.run.count < task.frames ? sum : normalized(sum);
}

} // namespace bw::cuda
