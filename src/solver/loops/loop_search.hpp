// Finds the stretch of a clip that is easiest to make into a loop.
#pragma once

#include "core/progress.hpp"
#include "model/frames.hpp"

namespace bw {

/// The last frame stands in for the first, so both belong to it.
struct FoundLoop {
    size_t first, last;
    double rounding = 0; ///< as in a `LoopBlend`, in frames
};

/// Of the stretches with at least that many steps, the one that closing would move least. One in which the mesh hardly
/// moves does not count, however well it closes. Nor does one that would jolt, unless all would. `frames` are one
/// clip's, and there are more of them than those steps.
FoundLoop find_loop(Frames frames, size_t least_steps, const Progress& progress);

} // namespace bw
