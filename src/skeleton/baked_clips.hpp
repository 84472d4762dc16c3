// What is done to a bake's keyframes once they are solved.
#pragma once

#include "core/progress.hpp"
#include "skeleton/baked_model.hpp"
#include "skeleton/keyframe_options.hpp"
#include "skeleton/loop.hpp"

namespace bw {

/// `given_seconds` is the length of the clip's channels that the bake does not key, such as a rig's. A loop keeps it.
LoopTiming loop_timing(const SourceClip& source, double given_seconds, const KeyframeOptions& options);

/// Makes each paired clip that is to loop end as it begins.
void close_loops(BakedModel& baked, const Problem& problem, const KeyframeOptions& options);

struct ReductionReport {
    double tolerance_mm;
    size_t keyframes, keyframes_before; ///< over the bake's channels
};

/// In the paired clips, and in those that a driver has keyed.
ReductionReport reduce_baked_keyframes(BakedModel& baked, const Problem& problem, const KeyframeOptions& options,
                                       const Progress& progress);

/// Puts every bone at rest on a face's first frame, since the neutral is the rest pose.
void hold_still_on_neutral(BakedModel& baked);

} // namespace bw
