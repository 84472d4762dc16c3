// How much more a large gap costs than a small one. Every solver takes this from here, on any device;
// solver/objective.hpp sets the sizes of the terms.
//
// Least squares alone leaves a few gaps far larger than the rest, and those are what a viewer sees. So a gap g costs
// `g^2 + tail_weight * g^6 / 3`, which is minimised by iteratively reweighted least squares. Where each gap has a bound
// of its own to stay under, the weights follow Lawson's algorithm instead.
#pragma once

#include "core/math.hpp"

namespace bw {

/// The derivative of the tail term divided by the derivative of the plain squared gap.
template <class T> BW_INLINE T tail_ratio(const T& squared_gap, float tail_weight) {
    return T(tail_weight) * squared_gap * squared_gap;
}

/// How many times a squared gap counts in the next least-squares solve.
template <class T> BW_INLINE T gap_weight(const T& squared_gap, float tail_weight) {
    return T(1) + tail_ratio(squared_gap, tail_weight);
}

template <class T> BW_INLINE T capped_gap_weight(const T& squared_gap, float cap, float tail_weight) {
    return smaller(gap_weight(squared_gap, tail_weight), T(cap));
}

/// Replaces a point's gaps to each bone with those of a least-squares problem that has the same gradient as the loss
/// `g^2 + tail_weight * g^6 / 3` at the current weights, and about the same curvature. Only weighting the frames would
/// overshoot. It does nothing if the `tail_ratio` is at most `negligible`.
template <class T, int N>
BW_INLINE void reweight_tail(const float* weights, float tail_weight, float negligible, Vec3<T> (&gaps)[N]) {
    Vec3<T> gap = Vec3<T>::zero();
    for (int c = 0; c < N; ++c) gap += gaps[c] * T(weights[c]);
    const T tail = smaller(T(100), tail_ratio(squared(gap), tail_weight));
    if (!any(tail > T(negligible))) return;
    const T curvature = T(1) + T(3) * tail, scale = sqrt(curvature);
    const Vec3<T> kept = gap * (T(2) * tail / curvature);
    for (Vec3<T>& to_bone : gaps) to_bone = (to_bone - kept) * scale;
}

/// What a weight is multiplied by, given its squared gap over its squared bound. One for a gap within its bound.
template <class T> BW_INLINE T lawson_factor(const T& excess) {
    constexpr float least = 1.3F, most = 3; // more in one round would make the fit swing between poses
    return select(excess > T(1), smaller(excess * least, T(most)), T(1));
}

} // namespace bw
