// The figures that are measured on one frame, and on one edge. Every device sums them in the same way.
#pragma once

#include <cstdint>
#include <numbers>

#include "core/math.hpp"
#include "core/units.hpp"

namespace bw {

/// A frame's typical gap is this percentile of its vertices' gaps.
constexpr double typical_percent = 95;

/// `atan2` for a sine that is not negative, within 0.001 degrees and several times as fast (a minimax
/// polynomial). Two zeros give a right angle.
template <class T> BW_INLINE T angle_of(const T& sine, const T& cosine) {
    const T pi(std::numbers::pi_v<float>), zero(0);
    const T run = larger(cosine, zero - cosine), longer = larger(run, sine);
    const T t = smaller(run, sine) / select(longer > zero, longer, T(1)), s = t * t;
    const T acute =
        t * (T(0.9998660F) + s * (T(-0.3302995F) + s * (T(0.1801410F) + s * (T(-0.0851330F) + s * T(0.0208351F)))));
    const T from_axis = select(sine >= run, pi * T(0.5F) - acute, acute);
    return select(cosine < zero, pi - from_axis, from_axis);
}

/// The angle between true and played normals, as a mean weighted by the true ones' lengths.
class MeanAngle {
public:
    BW_INLINE void add(const Vec3f& truth, const Vec3f& played) {
        const Vec3d a = as<double>(truth), b = as<double>(played);
        const double weight = length(a);
        add_sums(weight * angle_of(length(cross(a, b)), dot(a, b)), weight);
    }
    BW_INLINE void add(const MeanAngle& other) { add_sums(other.sum_, other.weight_); }
    BW_INLINE void add_sums(double weighted_radians, double weight) {
        sum_ += weighted_radians;
        weight_ += weight;
    }
    [[nodiscard]] double degrees() const { return ratio(sum_, weight_) * 180 / std::numbers::pi; }

private:
    double sum_ = 0;
    double weight_ = 0;
};

struct FrameFigures {
    float worst_mm = 0;
    uint32_t worst_vertex = 0;
    float typical_mm = 0;
    double squares = 0;
    MeanAngle facet, shading;
    Vec3d low{1e300, 1e300, 1e300}, high{-1e300, -1e300, -1e300};

    /// Merges the sums and the bounds of other frames, or of other vertices.
    BW_INLINE void add(const FrameFigures& other) {
        squares += other.squares;
        facet.add(other.facet);
        shading.add(other.shading);
        low = smaller(low, other.low);
        high = larger(high, other.high);
    }
};

/// The rest stretch is this percentile of the edges' factors.
constexpr double stretch_percent = 99;

/// An edge's least and greatest squared length in the source.
struct SquaredRange {
    float shortest = 1e38F, longest = 0;

    BW_INLINE void widen(float square) {
        shortest = smaller(shortest, square);
        longest = larger(longest, square);
    }
    [[nodiscard]] BW_INLINE float sum_of_lengths() const { return sqrt(shortest) + sqrt(longest); }
};

/// Lengths count as at least a thousandth of the mean, or an edge of no length would be stretched without end.
inline float least_squared_length(double sum_of_lengths, size_t edges) {
    return larger(1e-36F, float(std::pow(1e-3 * sum_of_lengths / double(2 * edges), 2)));
}

/// The factor by which an edge of the bind mesh, with that squared length, lies outside its range.
BW_INLINE float stretch_factor(float square, const SquaredRange& range, float least) {
    square = larger(least, square);
    return sqrt(larger(square / larger(least, range.longest), larger(least, range.shortest) / square));
}

} // namespace bw
