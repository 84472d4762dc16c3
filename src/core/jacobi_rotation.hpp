#pragma once

#include <cmath>

namespace bw {

/// Given many pairs of vectors, finds the one angle by which to rotate each pair into each other so that their squared
/// lengths differ most, which also brings them nearest to a right angle. It is a step of joint diagonalisation (Cardoso
/// and Souloumiac 1996), and of a quartimax rotation.
class JacobiRotation {
public:
    template <class Vector> void add(const Vector& a, const Vector& b) {
        const double aa = dot(a, a), bb = dot(b, b), difference = aa - bb, product = 2 * double(dot(a, b));
        sine_ += 2 * difference * product;
        cosine_ += difference * difference - product * product;
        size_ += (aa + bb) * (aa + bb);
    }

    /// Zero if every angle is as good, but for rounding.
    [[nodiscard]] double angle() const {
        return std::hypot(sine_, cosine_) > 1e-10 * size_ ? std::atan2(sine_, cosine_) / 4 : 0;
    }

private:
    double sine_ = 0, cosine_ = 0, size_ = 0;
};

} // namespace bw
