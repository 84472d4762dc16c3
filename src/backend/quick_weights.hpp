// The arithmetic of the quick method's weights.
#pragma once

#include "model/influences.hpp"

namespace bw {

/// Added to a squared distance, so that a bone's own vertex has a finite weight.
constexpr float quick_softening = 1e-18F;

/// A vertex's weight for a bone that is `offset` away, before the weights are normalised.
BW_INLINE float quick_weight(const Vec3f& offset) { return 1 / (squared(offset) + quick_softening); }

/// Whether a vertex whose heaviest weight is this lies where that bone's vertex does.
BW_INLINE bool lies_on_a_bone(float weight) { return weight >= 0.5F / quick_softening; }

/// Offers a vertex a bone that is `offset` away. Its weights are not yet normalised.
BW_INLINE void offer_bone(Influence* slots, size_t width, uint32_t bone, const Vec3f& offset) {
    const float weight = quick_weight(offset);
    if (weight <= slots[width - 1].weight) return;
    size_t at = width - 1;
    for (; at > 0 && slots[at - 1].weight < weight; --at) slots[at] = slots[at - 1];
    slots[at] = {bone, weight};
}

} // namespace bw
