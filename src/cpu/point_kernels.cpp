// Kernels that follow one point through the frames, a frame in each lane.
#include "backend/weight_step.hpp"
#include "cpu/lanes.hpp"

namespace bw::cpu::BW_SIMD {
namespace {

/// Without `with_offset`, the compiler leaves out the sums that are not read.
template <bool with_offset> Residual residual_of(const FitView& fit, size_t point) {
    const Vec rest = as<Lanes>(fit.rest[point]);
    ResidualSums<Lanes> sums;
    for (size_t block = 0; block < fit.blocks; ++block) {
        const Pose pose = linear_blend(fit, point, block);
        sums.add(pose.linear, path_at(fit.paths, fit, point, block) - pose * rest);
    }

    const auto total = [](const Vec& v) {
        return with_offset ? Vec3f{sum_of(v.x), sum_of(v.y), sum_of(v.z)} : Vec3f::zero();
    };
    ResidualSums<float> all{sum_of(sums.error), 0, total(sums.rhs), total(sums.diagonal), total(sums.off_diagonal)};
    float worst_lanes[lanes];
    sums.worst.store_unaligned(worst_lanes);
    for (const float lane : worst_lanes) all.worst = larger(all.worst, lane);
    return mean_of(all, fit.frames);
}

} // namespace

void single_errors(const FitView& fit, const uint32_t* points, size_t count, const uint32_t* starts,
                   const uint32_t* bones, float* errors) {
    const auto frames = float(fit.frames);
    for (size_t i = 0; i < count; ++i) {
        const Vec rest = as<Lanes>(fit.rest[points[i]]);
        for (uint32_t at = starts[i]; at < starts[i + 1]; ++at) {
            const Pose* poses = poses_of(fit.poses, fit, bones[at]);
            Lanes sum(0);
            for (size_t block = 0; block < fit.blocks; ++block)
                sum += squared(poses[block] * rest - path_at(fit.paths, fit, points[i], block));
            errors[at] = sum_of(sum) / frames;
        }
    }
}

Residual residual(const FitView& fit, size_t point, bool with_offset) {
    return with_offset ? residual_of<true>(fit, point) : residual_of<false>(fit, point);
}

} // namespace bw::cpu::BW_SIMD
