// What is done to a bake's keyframes once they are solved.
#pragma once

#include "core/progress.hpp"
#include "skeleton/baked_model.hpp"
#include "skeleton/keyframe_options.hpp"

namespace bw {

/// Makes each paired clip end as it begins. A clip that has other channels too, as a rig's has, keeps their length.
void close_loops(BakedModel& baked, const Problem& problem, const KeyframeOptions& options);

struct ReductionReport {
    double tolerance_mm;
    size_t keyframes, keyframes_before; ///< over the bones' channels
};

/// In the paired clips, and in those that a driver has keyed.
ReductionReport reduce_baked_keyframes(BakedModel& baked, const Problem& problem, const KeyframeOptions& options,
                                       const Progress& progress);

/// Puts every bone at rest on a face's first frame, since the neutral is the rest pose.
void hold_still_on_neutral(BakedModel& baked);

} // namespace bw
