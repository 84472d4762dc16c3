#pragma once

#include "core/message.hpp"
#include "skeleton/baked_model.hpp"
#include "skeleton/skeleton.hpp"

namespace bw {

/// Notes the clips that are meant to repeat, by the options or by their given bones, and whose mesh jumps when they do.
void note_jumps(const Problem& problem, const Skeleton& skeleton, const BakedModel& baked, Notes& notes);

} // namespace bw
