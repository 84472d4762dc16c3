// What is done to one vertex's influences, in a form that a GPU's thread can run too.
#pragma once

#include "core/math.hpp"
#include "model/skin.hpp"

namespace bw {

/// Puts the heaviest first, and keeps the order of equals.
BW_INLINE void sort_by_weight(Influence* influences, size_t count) {
    // An insertion sort: the lists are short and nearly in order, and std::stable_sort would allocate.
    for (size_t i = 1; i < count; ++i) {
        const Influence moving = influences[i];
        size_t at = i;
        for (; at > 0 && influences[at - 1].weight < moving.weight; --at) influences[at] = influences[at - 1];
        influences[at] = moving;
    }
}

/// Makes the weights sum to one.
BW_INLINE void normalize(Influence* influences, size_t count) {
    float sum = 0;
    for (size_t i = 0; i < count; ++i) sum += influences[i].weight;
    for (size_t i = 0; i < count; ++i) influences[i].weight /= sum;
}

/// Makes every weight a multiple of `1 / steps`, with the sum still one.
BW_INLINE void round_weights(Influence* influences, size_t count, uint32_t steps) {
    // Rounding the running sum keeps the total exact, and each weight within one step.
    double sum = 0;
    double given = 0;
    for (size_t i = 0; i < count; ++i) {
        Influence& influence = influences[i];
        sum += influence.weight;
        const double whole = ::round(sum * steps) - given;
        given += whole;
        // An engine that rounds down must still arrive at `whole`.
        influence.weight = float(whole / steps);
        if (double(influence.weight) * steps < whole) influence.weight = ::nextafterf(influence.weight, 2.0F);
        if (whole == 0) influence.bone = 0;
    }
    sort_by_weight(influences, count);
}

} // namespace bw
