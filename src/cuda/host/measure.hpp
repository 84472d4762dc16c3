// Launches the kernels that measure. These implement `Accelerator`'s functions of the same names.
#pragma once

#include "backend/accelerator.hpp"
#include "cuda/host/frame_store.hpp"

namespace bw::cuda {

Measured measure(Device& device, FrameStore& store, const Playback& playback, Frames& frames, const Progress& progress);

SideRanges side_ranges(Device& device, FrameStore& store, const Lists& faces, Frames& frames);

} // namespace bw::cuda
