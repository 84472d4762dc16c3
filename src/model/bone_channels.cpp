#include "model/bone_channels.hpp"

#include <iterator>

namespace bw {

bool moves_one_of(const Channel& channel, std::span<const uint32_t> nodes) {
    return channel.property != Property::amounts && std::ranges::find(nodes, channel.target) != nodes.end();
}

std::vector<uint32_t> with_ancestors(const Model& model, std::span<const uint32_t> nodes) {
    const std::vector<size_t> below = flagged_below(model, flags_for(nodes, model.nodes.size()));
    std::vector<uint32_t> found = first_indices(below.size());
    std::erase_if(found, [&](uint32_t node) { return below[node] == 0; });
    return found;
}

Clip channels_of(const Clip& clip, std::span<const uint32_t> nodes) {
    Clip kept{clip.name, {}};
    std::ranges::copy_if(clip.channels, std::back_inserter(kept.channels),
                         [&](const Channel& channel) { return moves_one_of(channel, nodes); });
    return kept;
}

void remove_channels_of(Clip& clip, std::span<const uint32_t> nodes) {
    std::erase_if(clip.channels, [&](const Channel& channel) { return moves_one_of(channel, nodes); });
}

} // namespace bw
