// What a bake finds out about its frames before it solves, so that one odd frame or vertex does not spoil the others.
#pragma once

#include "tools/bake/bake_job.hpp"

namespace bw {

/// Sets the job's rest pose and the frames that it solves, and notes what is odd about the source.
void check_source(BakeJob& job, const Machine& machine);

/// Sets its keyframes. Those that skip frames, or fall between them, keep both sides of each teleport.
void find_keyframes(BakeJob& job);

} // namespace bw
