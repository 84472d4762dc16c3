// Rotations as quaternions, and as rotation vectors (the axis times the angle), which can be added and scaled.
#pragma once

#include <cmath>

#include "core/rotation.hpp"

namespace bw {

/// First `b`, then `a`.
inline Quaternion<double> product(const Quaternion<double>& a, const Quaternion<double>& b) {
    const Vec3d u{a.x, a.y, a.z}, v{b.x, b.y, b.z}, axis = v * a.w + u * b.w + cross(u, v);
    return {axis.x, axis.y, axis.z, a.w * b.w - dot(u, v)};
}

inline Quaternion<double> conjugate(const Quaternion<double>& q) { return {-q.x, -q.y, -q.z, q.w}; }

/// The rotation vector, in the parent's space, that takes one quaternion to the other. Their signs count, so its angle
/// can be up to 360 degrees.
inline Vec3d rotation_vector_between(const Quaternion<double>& from, const Quaternion<double>& to) {
    const Quaternion<double> relative = product(to, conjugate(from));
    const Vec3d axis{relative.x, relative.y, relative.z};
    return normalized(axis) * (2 * std::atan2(length(axis), relative.w));
}

/// The same rotation, with the sign that is nearer to `other`.
inline Quaternion<double> signed_like(const Quaternion<double>& q, const Quaternion<double>& other) {
    return dot(q, other) < 0 ? q * -1.0 : q;
}

inline Quaternion<double> rotated(const Quaternion<double>& q, const Vec3d& rotation_vector) {
    const Vec3d axis = normalized(rotation_vector) * std::sin(length(rotation_vector) / 2);
    return product({axis.x, axis.y, axis.z, std::cos(length(rotation_vector) / 2)}, q);
}

} // namespace bw
