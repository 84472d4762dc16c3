// Launches the kernels that solve the bones' poses. The method is described in backend/pose_step.hpp.
#pragma once

#include "backend/backend.hpp"
#include "cuda/host/buffer.hpp"

namespace bw::cuda {

/// Up to this many bones, cuSOLVER factorises each frame's system. Beyond, its cost grows with their cube while the
/// system grows ever more sparse, so conjugate gradients solve it as on the CPU. They also do if bones scale.
constexpr size_t most_bones_factorised = 64;

/// These implement `Fit`'s functions of the same names. `fixed` has a flag for each bone.
void fit_rigid(Device& device, const FitView& fit, In<uint8_t> fixed, float error);

/// `previous` holds the previous step's result if there is momentum, and receives this step's.
std::vector<float> solve_poses(Device& device, const FitView& fit, In<uint8_t> fixed, const PoseStep& step,
                               Out<StoredPose> previous, Out<Factorisations> factorisations);

} // namespace bw::cuda
