// Accessors for a fit's arrays.
#pragma once

#include "cuda/kernels/views.cuh"

namespace bw::cuda {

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

BW_DEVICE Vec3f target_of(const FitView& fit, size_t point, size_t frame) {
    return entry(fit.paths.get(), fit.points * fit.channels, point * fit.channels, frame);
}

BW_DEVICE Vec3f target_normal_of(const FitView& fit, size_t point, size_t frame) {
    return entry(fit.paths.get(), 2 * fit.points, 2 * point + 1, frame);
}

BW_DEVICE Vec3f rest_of(const FitView& fit, size_t point) { return fit.given_rest[point] + fit.offsets[point]; }
BW_DEVICE float importance_of(const FitView& fit, size_t point) { return fit.importance ? fit.importance[point] : 1; }
BW_DEVICE float weight_cap_of(const FitView& fit, size_t point) { return fit.weight_cap ? fit.weight_cap[point] : 1; }
BW_DEVICE float mass_of(const FitView& fit, size_t point) {
    return importance_of(fit, point) * weight_cap_of(fit, point);
}
BW_DEVICE bool is_locked(const FitView& fit, size_t point) { return fit.locked && fit.locked[point] != 0; }
BW_DEVICE const Influence* influences_of(const FitView& fit, size_t point) { return &fit.skin[point * fit.skin_width]; }

BW_DEVICE float weight_of(const FitView& fit, size_t point, size_t bone) {
    const Influence* slots = influences_of(fit, point);
    float weight = 0;
    for (size_t k = 0; k < fit.skin_width; ++k) weight += slots[k].bone == bone ? slots[k].weight : 0;
    return weight;
}

BW_DEVICE Affine<float> pose_of(const FitView& fit, size_t bone, size_t frame) {
    const StoredPose stored = fit.poses[bone * fit.frames + frame];
    return stored.affine;
}

/// The weighted sum of a point's bones.
BW_DEVICE Affine<float> linear_blend(const FitView& fit, size_t point, size_t frame) {
    const Influence* slots = influences_of(fit, point);
    Affine<float> sum = pose_of(fit, slots[0].bone, frame) * slots[0].weight;
    for (size_t k = 1; k < fit.skin_width && slots[k].weight > 0; ++k)
        sum = sum + pose_of(fit, slots[k].bone, frame) * slots[k].weight;
    return sum;
}

} // namespace bw::cuda
