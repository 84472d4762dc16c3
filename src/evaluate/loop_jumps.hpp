#pragma once

#include "core/message.hpp"
#include "skeleton/baked_model.hpp"
#include "skeleton/skeleton.hpp"

namespace bw {

/// Notes each clip that is meant to repeat, by the options or by its given bones, and whose mesh jumps when it does.
void note_jumps(const Problem& problem, const Skeleton& skeleton, const BakedModel& baked, bool looped, Notes& notes);

} // namespace bw
