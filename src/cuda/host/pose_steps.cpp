#include "cuda/host/pose_steps.hpp"

#include <algorithm>

namespace bw::cuda {
namespace {

/// A step that would need more runs in parts. Those decide the order of its sums, and which routines cuBLAS and
/// cuSOLVER choose, so this does not follow the card's free memory.
constexpr size_t step_scratch_bytes = 64 << 20;

/// NVIDIA's batched solvers have been known to fail where a batch is too large for a grid's second dimension.
constexpr size_t most_systems_at_once = 4096;

/// Computes the bones' moments as the product of the skinning matrix with a matrix in the layout of the frame matrix,
/// one tile of points at a time. `rows(first, count)` returns that tile's rows, and their column stride.
template <class Rows> Buffer<float> sum_moments(Device& device, FillSkinningMatrix task, const Rows& rows) {
    const FitView& fit = task.fit;
    const size_t point_bytes = fit.channels * (4 * fit.bones + 3 * fit.frames) * sizeof(float);
    const size_t tile = std::clamp<size_t>(step_scratch_bytes / point_bytes, 1, fit.points);
    const Buffer<float> skinning_matrix(device, 4 * fit.bones * fit.channels * tile);
    Buffer<float> moments(device, 12 * fit.bones * fit.frames);
    task.skinning_matrix = skinning_matrix.address();
    for (task.first_point = 0; task.first_point < fit.points; task.first_point += tile) {
        const size_t count = std::min(tile, fit.points - task.first_point);
        device.launch(task, count * fit.bones);
        const auto [matrix, stride] = rows(task.first_point, count);
        const bw_cuda_product product{skinning_matrix.address().get(),
                                      matrix.get(),
                                      moments.address().get(),
                                      int32_t(4 * fit.bones),
                                      int32_t(3 * fit.frames),
                                      int32_t(count * fit.channels),
                                      int32_t(stride),
                                      int32_t(task.first_point > 0)};
        device.ask(&bw_cuda_table::multiply, &product);
    }
    return moments;
}

/// Builds and owns the arrays of a `CouplingMatrix` on the device.
class DeviceCouplingMatrix {
public:
    DeviceCouplingMatrix(Device& device, const FitView& fit, In<uint8_t> fixed, float normal_weight)
        : bone_masses_(device, fit.bones), used_(Buffer<uint32_t>::zeros(device, 2)), ranges_(device, 4 * fit.bones),
          bone_points_(device, fit.points * fit.skin_width),
          couplings_(device, std::min(fit.bones * fit.bones, bone_points_.size() * fit.skin_width)) {
        device.launch(SumBoneMasses{fit, fixed, bone_masses(), lists()}, fit.bones);
        device.launch(SumCouplings{fit, bone_masses(), lists(), normal_weight},
                      fit.bones * SumCouplings::blocks_per_bone);
    }

    [[nodiscard]] Out<BoneMass> bone_masses() const { return bone_masses_.address(); }

    [[nodiscard]] BoneLists lists() const {
        const auto range = [&](size_t i) { return ranges_.address() + i * bone_masses_.size(); };
        return {used_.address(), range(0), range(1), bone_points_.address(), range(2), range(3), couplings_.address()};
    }

private:
    Buffer<BoneMass> bone_masses_;
    Buffer<uint32_t> used_, ranges_, bone_points_;
    Buffer<Coupling> couplings_;
};

/// Leaves the solutions in `task.vectors`, and returns which of them failed.
Buffer<int32_t> factorise(Device& device, const PoseTask& task, size_t frames) {
    const size_t size = 6 * task.fit.bones;
    const auto matrices = Buffer<float>::zeros(device, frames * size * size);
    const Buffer<float*> matrix_list(device, frames), vector_list(device, frames);
    auto failures = Buffer<int32_t>::zeros(device, frames + 1);
    device.launch(BuildSystems{task, matrices.address(), matrix_list.address(), vector_list.address()},
                  frames * task.fit.bones);
    const bw_cuda_systems systems{matrix_list.address().get(), vector_list.address().get(), failures.address().get(),
                                  int32_t(size), int32_t(frames)};
    device.ask(&bw_cuda_table::solve, &systems);
    return failures;
}

void move_bones(Device& device, PoseTask task, const PoseStep& step, Out<StoredPose> previous,
                Out<Factorisations> factorisations) {
    const size_t bones = task.fit.bones, frames = task.fit.frames;
    const bool factorised = bones <= most_bones_factorised && !task.fit.scalings && !task.fit.joints;
    const size_t scratch_floats = MoveBones::scratch_floats(task.fit);
    const size_t frame_bytes = bones * (scratch_floats + (factorised ? 36 * bones : 0)) * sizeof(float);
    const size_t run = std::clamp<size_t>(step_scratch_bytes / frame_bytes, 1, std::min(frames, most_systems_at_once));
    const Buffer<float> scratch(device, run * bones * scratch_floats);
    const Buffer<float> vectors(device, factorised ? run * bones * 6 : 0);
    task.vectors = vectors.address();
    for (task.first_frame = 0; task.first_frame < frames; task.first_frame += run) {
        const size_t count = std::min(run, frames - task.first_frame);
        const Buffer<int32_t> failures = factorised ? factorise(device, task, count) : Buffer<int32_t>();
        device.launch(MoveBones{task, failures.address(), count, step.effort, step.momentum, step.stiffness, previous,
                                scratch.address(), factorisations},
                      count);
    }
}

} // namespace

void fit_rigid(Device& device, const FitView& fit, In<uint8_t> fixed, float error) {
    const float normal_weight = fit.channels == 2 && !fit.scalings ? error : 0;
    const Buffer<BoneMass> bone_masses(device, fit.bones);
    device.launch(SumBoneMasses{fit, fixed, bone_masses.address(), {}}, fit.bones);
    const Buffer<float> moments =
        sum_moments(device, {fit, 0, bone_masses.address(), normal_weight, false, {}}, [&](size_t first, size_t) {
            return std::pair(fit.paths + first * fit.channels, fit.points * fit.channels);
        });
    device.launch(FitRigid{fit, bone_masses.address(), moments.address(), error}, fit.bones * fit.frames);
}

std::vector<float> solve_poses(Device& device, const FitView& fit, In<uint8_t> fixed, const PoseStep& step,
                               Out<StoredPose> previous, Out<Factorisations> factorisations) {
    const DeviceCouplingMatrix couplings(device, fit, fixed, step.normal_weight);
    const Buffer<float> frame_errors(device, fit.frames);
    Buffer<float> gaps;
    const Buffer<float> moments = sum_moments(
        device, {fit, 0, couplings.bone_masses(), step.normal_weight, true, {}}, [&](size_t first, size_t count) {
            if (first == 0) gaps = {device, count * fit.channels * 3 * fit.frames};
            device.launch(WeighGaps{fit, first, count, step.tail_weight, gaps.address(), frame_errors.address()},
                          fit.frames);
            return std::pair(gaps.address(), count * fit.channels);
        });

    // Fetched before the systems are queued, so that the host can queue the next step while they are solved.
    std::vector<float> errors = frame_errors.download();
    move_bones(device, {fit, 0, couplings.bone_masses(), couplings.lists(), moments.address(), step.damping, {}}, step,
               previous, factorisations);
    return errors;
}

} // namespace bw::cuda
