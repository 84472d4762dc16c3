// The arithmetic of upsampling: a point takes a smooth blend of the samples around it.
#pragma once

#include <cstdint>

#include "core/math.hpp"

namespace bw {

/// A sample's weight falls to zero at the distance of the next one beyond these, so the blend has no steps.
constexpr int blended_samples = 3;

struct SampleBlend {
    uint32_t samples[blended_samples];
    float weights[blended_samples]; ///< they sum to one
};

/// Blends the nearest among the sample of the point's own region and that sample's neighbours. Samples lie at `places`.
BW_INLINE SampleBlend blend_at(const Vec3f& position, const Vec3f* places, uint32_t region, const uint32_t* neighbours,
                               size_t neighbour_count) {
    struct Near {
        float distance;
        uint32_t sample;
    };
    Near nearest[blended_samples + 1];
    for (Near& place : nearest) place = {100, region}; // missing ones are far away
    nearest[0].distance = squared(places[region] - position);
    for (size_t i = 0; i < neighbour_count; ++i) {
        Near moving{squared(places[neighbours[i]] - position), neighbours[i]};
        for (Near& place : nearest) {
            const bool nearer = moving.distance < place.distance;
            const Near displaced = nearer ? place : moving;
            place = nearer ? moving : place;
            moving = displaced;
        }
    }
    for (Near& found : nearest) found.distance = sqrt(found.distance);

    const float radius = nearest[blended_samples].distance * 1.001F + 1e-9F;
    SampleBlend blend{};
    float sum = 0;
    for (int k = 0; k < blended_samples; ++k) {
        blend.samples[k] = nearest[k].sample;
        sum += blend.weights[k] =
            (radius - nearest[k].distance) / (nearest[k].distance + nearest[1].distance * 0.5F + 1e-9F);
    }
    for (float& weight : blend.weights) weight /= sum;
    return blend;
}

} // namespace bw
