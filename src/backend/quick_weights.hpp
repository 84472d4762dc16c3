// The arithmetic of the quick method's weights.
#pragma once

#include "model/influences.hpp"

namespace bw {

/// Added to a squared distance, so that a bone's own vertex has a finite weight.
constexpr float quick_softening = 1e-18F;

/// Whether a vertex whose heaviest weight is this lies where that bone's vertex does.
BW_INLINE bool lies_on_a_bone(float weight) { return weight >= 0.5F / quick_softening; }

/// Offers a vertex a bone that is `offset` away. Its weights are not yet normalised.
BW_INLINE void offer_bone(Influence* slots, size_t width, uint32_t bone, const Vec3f& offset) {
    const float weight = 1 / (squared(offset) + quick_softening);
    if (weight <= slots[width - 1].weight) return;
    slots[width - 1] = {bone, weight};
    sort_by_weight(slots, width);
}

} // namespace bw
