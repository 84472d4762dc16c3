// A clip's channels, by the bones that they move.
#pragma once

#include "model/model.hpp"

namespace bw {

/// Whether it is the translation, rotation or scale of one of these nodes.
bool moves_one_of(const Channel& channel, std::span<const uint32_t> nodes);

/// These nodes and all above them, in rising order.
std::vector<uint32_t> with_ancestors(const Model& model, std::span<const uint32_t> nodes);

/// The clip with only these nodes' channels. It plays much faster if they are few.
Clip channels_of(const Clip& clip, std::span<const uint32_t> nodes);

void remove_channels_of(Clip& clip, std::span<const uint32_t> nodes);

} // namespace bw
