// The arithmetic of detail keys, which are morph targets for what the bones miss.
//
// An engine adds the keys' offsets to the bind mesh and then skins it. So a point's gap, and its normal's, are taken
// back to the bind pose. The keys' amounts are orthonormal over the frames, which makes each key's best offset the sum
// of those gaps times its amounts. The sum over the points of the gaps times the offsets gives better amounts: that is
// subspace iteration, and it converges to the gaps' principal components.
#pragma once

#include "core/math.hpp"

namespace bw {

/// A change to a point's position and to its normal, in the bind pose.
template <class T> struct Detail {
    Vec3<T> position, normal;

    BW_INLINE friend Detail operator*(const Detail& a, const T& s) { return {a.position * s, a.normal * s}; }
    BW_INLINE Detail& operator+=(const Detail& b) { return *this = {position + b.position, normal + b.normal}; }
    BW_INLINE friend T dot(const Detail& a, const Detail& b) {
        return dot(a.position, b.position) + dot(a.normal, b.normal);
    }
    BW_INLINE static Detail zero() { return {Vec3<T>::zero(), Vec3<T>::zero()}; }
};

/// Takes vectors back through a blend of bones. That can be nearly singular, so it is not simply inverted.
template <class T> class Unskinning {
public:
    BW_INLINE explicit Unskinning(const Mat3<T>& blend)
        : cofactors_{cross(blend.y, blend.z), cross(blend.z, blend.x), cross(blend.x, blend.y)},
          determinant_(dot(blend.x, cofactors_.x)) {}

    /// Fades to zero where the blend has lost most of its volume.
    [[nodiscard]] BW_INLINE Vec3<T> offset(const Vec3<T>& gap) const {
        constexpr float least_volume = 0.2F;
        return adjugate_times(gap) *
               (determinant_ / larger(determinant_ * determinant_, T(least_volume * least_volume)));
    }

    /// What must be added to `bound` for it to be skinned along `normal`. Zero if that has no direction.
    [[nodiscard]] BW_INLINE Vec3<T> normal_offset(const Vec3<T>& normal, const Vec3<T>& bound) const {
        const Vec3<T> back = normalized(adjugate_times(normal));
        return back - bound * squared(back);
    }

private:
    [[nodiscard]] BW_INLINE Vec3<T> adjugate_times(const Vec3<T>& v) const {
        return {dot(cofactors_.x, v), dot(cofactors_.y, v), dot(cofactors_.z, v)};
    }

    Mat3<T> cofactors_;
    T determinant_;
};

/// What the bones miss of a point on one frame. Without normals, pass zeros for them.
template <class T>
BW_INLINE Detail<T> missed_detail(const Affine<T>& blend, const Detail<T>& rest, const Detail<T>& source) {
    const Unskinning<T> back(blend.linear);
    return {back.offset(source.position - blend * rest.position), back.normal_offset(source.normal, rest.normal)};
}

/// A vertex's sums over the frames of what the bones miss, beside its offsets.
template <class T> struct MissedSums {
    Vec3<T> normal;
    T position_squares, normal_squares;

    BW_INLINE void add(const Detail<T>& missed) {
        normal += missed.normal;
        position_squares += squared(missed.position);
        normal_squares += squared(missed.normal);
    }
};

/// A joint's matrix between spaces whose origins are at `from` and `to`, where floats stay precise.
BW_INLINE Affine<float> between_origins(const Affine<double>& joint, const Vec3f& from, const Vec3f& to) {
    return as<float>(Affine<double>{joint.linear, joint * as<double>(from) - as<double>(to)});
}

/// How much of its best offsets a point gets, if they lower its error by `gain`. It is none up to `least_gain`, and
/// soon nearly all: a smooth threshold, like the non-negative garrote (Breiman 1995).
BW_INLINE float share_of_offsets(float gain, float least_gain) {
    const float short_of = ratio(least_gain, gain);
    return larger(0.0F, 1 - short_of * short_of);
}

/// What is left for the bones to follow, when the keys add `played` of what they `missed`.
template <class T>
BW_INLINE Detail<T> target_for_bones(const Mat3<T>& blend, const Detail<T>& rest, const Detail<T>& source,
                                     const Detail<T>& missed, const Detail<T>& played) {
    return {source.position - blend * played.position, blend * (rest.normal + missed.normal - played.normal)};
}

} // namespace bw
