#pragma once

#include "core/threads.hpp"
#include "skeleton/skeleton.hpp"
#include "skeleton/source_sample.hpp"

namespace bw {

/// Gives a rig's skeleton the bones that the source may follow: those that the user named, or else those whose skin
/// stays near it. Of two that move alike on these frames, only the one nearer the root is taken. The one that is
/// nearest to most of the source comes first.
void choose_rig_bones(Skeleton& skeleton, const Problem& problem, const SourceSample& source,
                      std::span<const uint32_t> frames, Threads& threads);

} // namespace bw
