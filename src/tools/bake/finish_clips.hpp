// What is done to a bake's clips once they are solved.
#pragma once

#include "tools/bake/bake_job.hpp"

namespace bw {

/// The part of the largest gap that the solve leaves free for keyframe reduction. A larger part would add more
/// keyframes, through further bones, than it removes.
double reserved_for_reduction_mm(const BakeInputs& inputs);

/// Closes loops, and removes keyframes.
void finish_clips(const BakeInputs& inputs, BakeResult& result, bool with_report, const Progress& progress);

} // namespace bw
