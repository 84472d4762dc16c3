#pragma once

#include "model/model.hpp"

namespace bw {

/// With fewer, the first step and the last would leave no key between them to blend.
constexpr size_t least_loop_keyframes = 4;

/// Bends the last `blend_seconds` of a clip's linear channels so that each ends at `end` on its first key, arriving as
/// fast as it sets out. The difference is added to the keys and fades in, so their own motion stays.
void close_loop(std::span<Channel* const> channels, float end, double blend_seconds);

} // namespace bw
