// Whether bones that scale would follow a source more closely.
#pragma once

#include "solver/decomposition/samples.hpp"
#include "solver/options.hpp"

namespace bw {

/// Whether most of the gaps lie on skin that grows or shrinks. It costs next to nothing, and rules cloth out.
bool gaps_change_size(const Frames& frames, const Lists& faces, std::span<const float> vertex_gaps);

/// The RMS gaps of quick coarse solves with bones that scale, as fractions of that with rigid bones.
struct ScaleTrial {
    double uniform, axes;
};

ScaleTrial try_bone_scale(const Samples& samples, Motion& motion, uint32_t bones, uint32_t influences,
                          const Machine& machine, const Progress& progress);

} // namespace bw
