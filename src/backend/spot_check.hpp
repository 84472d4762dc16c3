#pragma once

#include "backend/measuring.hpp"
#include "model/frames.hpp"

namespace bw {

/// Plays a sample of the vertices on a few frames on the CPU. Throws `Unavailable` if their gaps contradict what a
/// card has measured.
void spot_check(const Measured& measured, const Frames& frames, const Playback& playback);

} // namespace bw
