// What is done to a bake's keys once they are solved.
#pragma once

#include "core/progress.hpp"
#include "skeleton/baked_model.hpp"
#include "skeleton/keyframe_options.hpp"

namespace bw {

/// Each paired clip then ends as it begins. One that has other channels, as a rig's has, keeps their length.
void close_loops(BakedModel& baked, const Problem& problem, const KeyframeOptions& options);

struct ReductionFacts {
    double tolerance_mm;
    size_t keys, keys_before; ///< over the bones' channels
};

ReductionFacts reduce_baked_keyframes(BakedModel& baked, const Problem& problem, const KeyframeOptions& options,
                                      const Progress& progress);

/// The neutral is the rest pose, so no bone has anything to do there.
void hold_still_on_neutral(BakedModel& baked);

} // namespace bw
