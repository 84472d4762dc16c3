#include "model/skin.hpp"

#include "model/influences.hpp"

namespace bw {

Skin Skin::rigid(std::span<const uint32_t> bones) {
    Skin skin(bones.size(), 1);
    for (size_t i = 0; i < bones.size(); ++i) skin.slots[i] = {bones[i], 1};
    return skin;
}

void sort_by_weight(std::span<Influence> influences) { sort_by_weight(influences.data(), influences.size()); }

void normalize(std::span<Influence> influences) {
    float sum = 0;
    for (const Influence& influence : influences) sum += influence.weight;
    for (Influence& influence : influences) influence.weight /= sum;
}

void round_weights(std::span<Influence> influences, uint32_t steps) {
    round_weights(influences.data(), influences.size(), steps);
}

} // namespace bw
