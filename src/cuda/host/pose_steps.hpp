// The launches that move the bones.
#pragma once

#include "backend/backend.hpp"
#include "cuda/host/device.hpp"

namespace bw::cuda {

/// Up to this many bones, cuSOLVER factorises each frame's system. Beyond, its cost grows with their cube while the
/// system grows ever more sparse, so conjugate gradients solve it as on the CPU.
constexpr size_t most_bones_factorised = 64;

/// As `Fit` has them. `fixed` flags the bones.
void fit_rigid(Device& device, const Scene& scene, In<uint8_t> fixed, float normal_weight);

/// `previous` has the result of the step before, if there is momentum, and gets this one's.
std::vector<float> solve_poses(Device& device, const Scene& scene, In<uint8_t> fixed, const PoseStep& step,
                               Out<StoredPose> previous);

} // namespace bw::cuda
