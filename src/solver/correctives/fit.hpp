// The shape keys' offsets, in rest space: a ridge regression for each point, on the shape keys that may move it.
#pragma once

#include "solver/correctives/patches.hpp"

namespace bw {

struct PatchFit {
    std::vector<uint32_t> points;
    std::vector<uint32_t> shape_keys; ///< rising
    std::vector<Vec3f> offsets;       ///< point by point, one for each shape key, at the world's scale
    std::vector<double> inverse;      ///< of the normal equations' matrix; kept only when asked for
};

/// How closely the shape keys are to follow the poses.
struct Regularization {
    float ridge = 0.01F;
    /// Reweighting lowers the gaps on the frames towards this fraction of plain skinning's worst.
    float frame_goal = 0.4F;
};

struct FitTask {
    const WeldedMesh& body;
    const TrainingSet& training;
    std::span<const Patch> patches;
    Skinning skinning;
    float worst_gap;                   ///< of plain skinning, on the clips
    std::span<const float> worst_gaps; ///< and in each pose that is fitted on
    std::span<const float> point_gaps; ///< and at each point, in those poses
    Regularization regularization;
    const cpu::Kernels& kernels;
    Threads& threads;
};

std::vector<PatchFit> fit_shape_keys(const FitTask& task, std::span<const ShapeKeyAngle> shape_keys, bool keep_inverse,
                                     const Progress& progress);

/// The ridge that does best on frames which the fit has not seen, by cross-validation.
float cross_validated_ridge(const FitTask& task, std::span<const ShapeKeyAngle> shape_keys, const Progress& progress);

/// How much larger the world is than a point's mesh.
inline float scale_of(const Skinner& bound, size_t point) {
    return std::cbrt(std::abs(determinant(bound[point].linear)));
}

} // namespace bw
