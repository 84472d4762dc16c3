// The shape keys' offsets, in rest space: a ridge regression for each point, on the shape keys that may move it.
#pragma once

#include "solver/correctives/patches.hpp"

namespace bw {

struct PatchFit {
    std::vector<uint32_t> shape_keys; ///< rising
    std::vector<Vec3f> offsets;       ///< point by point, one for each shape key, at the world's scale
    std::vector<double> inverse;      ///< of the normal equations' matrix; kept only when asked for
};

struct FitTask {
    const WeldedMesh& body;
    const TrainingSet& training;
    std::span<const Patch> patches;
    Skinning skinning;
    float worst_gap;                   ///< of plain skinning, on the clips
    std::span<const float> worst_gaps; ///< and in each pose that is fitted on
    const cpu::Kernels& kernels;
    Threads& threads;
};

std::vector<PatchFit> fit_shape_keys(const FitTask& task, std::span<const ShapeKeyAngle> shape_keys, bool keep_inverse,
                                     const Progress& progress);

/// How much larger the world is than a point's mesh.
inline float scale_of(const Skinner& bound, size_t point) {
    return std::cbrt(std::abs(determinant(bound[point].linear)));
}

} // namespace bw
