// Whether a source and its rig belong together as they are given.
#pragma once

#include "core/message.hpp"
#include "skeleton/skeleton.hpp"
#include "skeleton/source_sample.hpp"

namespace bw {

/// Drops the frames after the end of each rig clip, and notes where a source and its clip differ in length.
void match_lengths(Problem& problem, const Skeleton& skeleton, Notes& notes);

/// Refuses a source that would sit on the rig in another unit, with another axis up, or at another frame rate.
void check_agreement(const Problem& problem, const Skeleton& skeleton, const SourceSample& source, Notes& notes);

} // namespace bw
