#include "model/transform.hpp"

#include <cmath>
#include <numbers>

namespace bw {
namespace {

constexpr double pi = std::numbers::pi;

/// The same angles, each within 180 degrees of `near`.
Vec3d unwrapped(const Vec3d& angles, const Vec3d& near) {
    const Vec3d d = angles - near;
    return near + Vec3d{std::remainder(d.x, 2 * pi), std::remainder(d.y, 2 * pi), std::remainder(d.z, 2 * pi)};
}

Vec3d euler_near(const Mat3<double>& m, const Vec3d& near) {
    // At gimbal lock only a sum or a difference of X and Z counts, so Z stays where it was.
    const double cos_y = std::hypot(m.x.x, m.x.y);
    const double z = cos_y > 1e-6 ? std::atan2(m.x.y, m.x.x) : near.z;
    const double x = std::atan2(std::sin(z) * m.z.x - std::cos(z) * m.z.y, std::cos(z) * m.y.y - std::sin(z) * m.y.x);
    const double y = std::atan2(-m.x.z, cos_y);

    const Vec3d first = unwrapped({x, y, z}, near), second = unwrapped({x + pi, pi - y, z + pi}, near);
    return squared(first - near) <= squared(second - near) ? first : second;
}

} // namespace

Quaternion<double> to_quaternion(const Mat3<double>& rotation) {
    const Mat3<double>& m = rotation;
    // Each of these is the quaternion times four of one of its own components: take the longest.
    const Quaternion<double> rows[4] = {{m.y.z - m.z.y, m.z.x - m.x.z, m.x.y - m.y.x, 1 + m.x.x + m.y.y + m.z.z},
                                        {1 + m.x.x - m.y.y - m.z.z, m.x.y + m.y.x, m.x.z + m.z.x, m.y.z - m.z.y},
                                        {m.x.y + m.y.x, 1 - m.x.x + m.y.y - m.z.z, m.y.z + m.z.y, m.z.x - m.x.z},
                                        {m.x.z + m.z.x, m.y.z + m.z.y, 1 - m.x.x - m.y.y + m.z.z, m.x.y - m.y.x}};
    Quaternion<double> q = rows[0];
    for (const Quaternion<double>& row : rows)
        if (dot(row, row) > dot(q, q)) q = row;
    return q * (1 / std::sqrt(dot(q, q)));
}

Trs nearest_trs(const Affine<double>& matrix) {
    const Quaternion<double> rotation = nearest_rotation(matrix.linear);
    const Mat3<double> stretch = transposed(to_matrix(rotation)) * matrix.linear;
    return {matrix.translation, rotation, {stretch.x.x, stretch.y.y, stretch.z.z}};
}

std::vector<Vec3d> continuous_euler(std::span<const Quaternion<double>> rotations) {
    std::vector<Vec3d> angles;
    for (const Quaternion<double>& rotation : rotations)
        angles.push_back(euler_near(to_matrix(rotation), angles.empty() ? Vec3d::zero() : angles.back()));
    return angles;
}

} // namespace bw
