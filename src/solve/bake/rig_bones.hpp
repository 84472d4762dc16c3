#pragma once

#include "core/threads.hpp"
#include "solve/bake/rig_motion.hpp"

namespace bw {

/// The rig's nodes that the source may follow: the `named` ones, or else those whose skin stays near it. Of two
/// that move alike on these frames, only the one nearer the root. The one nearest to most of the source is first.
std::vector<uint32_t> choose_rig_bones(const RigMotion& rig, std::span<const uint32_t> named, const Glimpse& glimpse,
                                       std::span<const uint32_t> keys, Threads& threads);

} // namespace bw
