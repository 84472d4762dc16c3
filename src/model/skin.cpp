#include "model/skin.hpp"

#include "model/influences.hpp"

namespace bw {

Skin Skin::rigid(std::span<const uint32_t> bones) {
    Skin skin(bones.size(), 1);
    for (size_t i = 0; i < bones.size(); ++i) skin.slots[i] = {bones[i], 1};
    return skin;
}

std::vector<uint8_t> weighted_bones(const Skin& skin, size_t bones) {
    std::vector<uint8_t> weighted(bones + 1); // spare slots mark the last, so that there is no branch
    uint8_t* flags = weighted.data();
    for (const auto [bone, weight] : skin.slots) flags[weight > 0 ? bone : bones] = 1;
    weighted.pop_back();
    return weighted;
}

void sort_by_weight(std::span<Influence> influences) { sort_by_weight(influences.data(), influences.size()); }

void normalize(std::span<Influence> influences) { normalize(influences.data(), influences.size()); }

void round_weights(std::span<Influence> influences, uint32_t steps) {
    round_weights(influences.data(), influences.size(), steps);
}

} // namespace bw
