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
BW_INLINE double angle_of(double sine, double cosine) {
    constexpr double pi = std::numbers::pi;
    const double run = std::abs(cosine), t = smaller(run, sine) / (larger(run, sine) + 1e-300), s = t * t;
    const double acute = t * (0.9998660 + s * (-0.3302995 + s * (0.1801410 + s * (-0.0851330 + s * 0.0208351))));
    const double from_axis = sine >= run ? pi / 2 - acute : acute;
    return cosine < 0 ? pi - from_axis : from_axis;
}

/// The angle between true and played normals, as a mean weighted by the true ones' lengths.
class MeanAngle {
public:
    BW_INLINE void add(const Vec3f& truth, const Vec3f& played) {
        const Vec3d a = as<double>(truth), b = as<double>(played);
        const double weight = length(a);
        sum_ += weight * angle_of(length(cross(a, b)), dot(a, b));
        weight_ += weight;
    }
    BW_INLINE void add(const MeanAngle& other) {
        sum_ += other.sum_;
        weight_ += other.weight_;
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
