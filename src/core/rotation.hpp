// Rotations without branches, so that every SIMD lane or GPU thread does the same work.
#pragma once

#include "core/math.hpp"

namespace bw {

template <class T> struct Quaternion {
    T x, y, z, w;

    BW_INLINE friend Quaternion operator*(const Quaternion& q, const T& s) {
        return {q.x * s, q.y * s, q.z * s, q.w * s};
    }
    BW_INLINE friend T dot(const Quaternion& a, const Quaternion& b) {
        return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
    }
};

/// The rotation of a quaternion of any length but zero.
template <class T> BW_INLINE Mat3<T> to_matrix(const Quaternion<T>& q) {
    const auto [x, y, z, w] = q;
    const T s = T(2) / dot(q, q);
    return {{T(1) - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w)},
            {s * (x * y - z * w), T(1) - s * (x * x + z * z), s * (y * z + x * w)},
            {s * (x * z + y * w), s * (y * z - x * w), T(1) - s * (x * x + y * y)}};
}

/// The rotation about the vector by roughly its length in radians (the Cayley map). It is always under 180 degrees.
template <class T> BW_INLINE Mat3<T> small_rotation(const Vec3<T>& rotation_vector) {
    return to_matrix(Quaternion<T>{rotation_vector.x, rotation_vector.y, rotation_vector.z, T(2)});
}

/// The axis, times twice the sine of the angle, of `transpose(from) * to`.
template <class T> BW_INLINE Vec3<T> small_rotation_between(const Mat3<T>& from, const Mat3<T>& to) {
    return {dot(from.z, to.y) - dot(from.y, to.z), dot(from.x, to.z) - dot(from.z, to.x),
            dot(from.y, to.x) - dot(from.x, to.y)};
}

/// Takes the rounding errors out of a product of rotations: one Newton step towards its polar factor.
template <class T> BW_INLINE Mat3<T> orthonormalized(const Mat3<T>& m) {
    return m * (Mat3<T>::diagonal(T(1.5F)) - transposed(m) * m * T(0.5F));
}

/// The rotation R that maximises `dot(R, m)`; never a mirror, and the identity for a zero matrix.
///
/// It is the leading eigenvector of a symmetric 4 x 4 matrix (Horn 1987), found by repeated squaring.
template <class T> BW_INLINE Quaternion<T> nearest_rotation(const Mat3<T>& m) {
    constexpr int squarings = 20; // separates the eigenvalues of a rod 300 times as long as it is thick

    const Mat3<T> u = m * ratio(T(1), sqrt(dot(m, m)));
    const T shift = T(1.75F); // above sqrt(3), the most that an eigenvalue lies below zero
    const T wx = u.y.z - u.z.y, wy = u.z.x - u.x.z, wz = u.x.y - u.y.x;
    const T xy = u.x.y + u.y.x, xz = u.x.z + u.z.x, yz = u.y.z + u.z.y;
    T n[4][4] = {{shift + u.x.x + u.y.y + u.z.z, wx, wy, wz},
                 {wx, shift + u.x.x - u.y.y - u.z.z, xy, xz},
                 {wy, xy, shift - u.x.x + u.y.y - u.z.z, yz},
                 {wz, xz, yz, shift - u.x.x - u.y.y + u.z.z}};

    for (int pass = 0; pass < squarings; ++pass) {
        T square[4][4];
        for (int i = 0; i < 4; ++i)
            for (int j = i; j < 4; ++j)
                square[i][j] = n[i][0] * n[j][0] + n[i][1] * n[j][1] + n[i][2] * n[j][2] + n[i][3] * n[j][3];
        const T scale = T(1) / (square[0][0] + square[1][1] + square[2][2] + square[3][3]);
        for (int i = 0; i < 4; ++i)
            for (int j = i; j < 4; ++j) n[i][j] = n[j][i] = square[i][j] * scale;
    }

    // Now n = q * transpose(q), and the row with the largest diagonal holds q most exactly.
    Quaternion<T> q{n[0][1], n[0][2], n[0][3], n[0][0]};
    T largest = n[0][0];
    for (int i = 1; i < 4; ++i) {
        const auto better = n[i][i] > largest;
        largest = select(better, n[i][i], largest);
        q = {select(better, n[i][1], q.x), select(better, n[i][2], q.y), select(better, n[i][3], q.z),
             select(better, n[i][0], q.w)};
    }
    return q * (T(1) / sqrt(dot(q, q)));
}

} // namespace bw
