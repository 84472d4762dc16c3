// Reading the tasks' arrays.
#pragma once

#include "cuda/kernels/team.cuh"

namespace bw::cuda {

struct List {
    const uint32_t* items;
    uint32_t count;
};

BW_DEVICE List list_of(const ListsView& lists, size_t index) {
    if (!lists.starts) return {nullptr, 0};
    return {lists.items.get() + lists.starts[index], lists.starts[index + 1] - lists.starts[index]};
}

BW_DEVICE const Vec3f* positions_of(const FrameRun& run, size_t frame) {
    return &run.store[run.slots[frame] * run.vertices];
}

/// One row's three numbers on one frame, in a matrix with a column for each frame and axis.
BW_DEVICE Vec3f entry(const float* matrix, size_t rows, size_t row, size_t frame) {
    const float* x = matrix + 3 * frame * rows + row;
    return {x[0], x[rows], x[2 * rows]};
}

BW_DEVICE void set_entry(float* matrix, size_t rows, size_t row, size_t frame, const Vec3f& value) {
    float* x = matrix + 3 * frame * rows + row;
    x[0] = value.x;
    x[rows] = value.y;
    x[2 * rows] = value.z;
}

BW_DEVICE Vec3f target_of(const Scene& scene, size_t point, size_t frame) {
    return entry(scene.paths.get(), scene.points * scene.channels, point * scene.channels, frame);
}

BW_DEVICE Vec3f target_normal_of(const Scene& scene, size_t point, size_t frame) {
    return entry(scene.paths.get(), 2 * scene.points, 2 * point + 1, frame);
}

BW_DEVICE Vec3f rest_of(const Scene& scene, size_t point) { return scene.given_rest[point] + scene.offsets[point]; }
BW_DEVICE float importance_of(const Scene& scene, size_t point) {
    return scene.importance ? scene.importance[point] : 1;
}
BW_DEVICE float weight_cap_of(const Scene& scene, size_t point) {
    return scene.weight_cap ? scene.weight_cap[point] : 1;
}
BW_DEVICE float mass_of(const Scene& scene, size_t point) {
    return importance_of(scene, point) * weight_cap_of(scene, point);
}
BW_DEVICE bool is_locked(const Scene& scene, size_t point) { return scene.locked && scene.locked[point] != 0; }
BW_DEVICE const Influence* slots_of(const Scene& scene, size_t point) { return &scene.skin[point * scene.skin_width]; }

BW_DEVICE float weight_of(const Scene& scene, size_t point, size_t bone) {
    const Influence* slots = slots_of(scene, point);
    float weight = 0;
    for (size_t k = 0; k < scene.skin_width; ++k) weight += slots[k].bone == bone ? slots[k].weight : 0;
    return weight;
}

BW_DEVICE Affine<float> pose_of(const Scene& scene, size_t bone, size_t frame) {
    const StoredPose stored = scene.poses[bone * scene.frames + frame];
    return stored.affine;
}

/// The weighted sum of a point's bones.
BW_DEVICE Affine<float> blended_pose(const Scene& scene, size_t point, size_t frame) {
    const Influence* slots = slots_of(scene, point);
    Affine<float> sum = pose_of(scene, slots[0].bone, frame) * slots[0].weight;
    for (size_t k = 1; k < scene.skin_width && slots[k].weight > 0; ++k)
        sum = sum + pose_of(scene, slots[k].bone, frame) * slots[k].weight;
    return sum;
}

} // namespace bw::cuda
