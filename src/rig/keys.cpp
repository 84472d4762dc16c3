#include "rig/keys.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "rig/play.hpp"

namespace bw {
namespace {

constexpr double pi = std::numbers::pi;

/// The same angles, each within half a turn of `near`.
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

/// A smooth curve through a channel's keys (Catmull-Rom).
Channel spline_through(const Channel& channel) {
    const size_t width = channel.width(), keys = channel.times.size();
    Channel spline{channel.property, channel.target, Interpolation::cubic, channel.times,
                   std::vector<float>(3 * keys * width)};
    for (size_t key = 0; key < keys; ++key) {
        const size_t before = key == 0 ? 0 : key - 1, after = std::min(key + 1, keys - 1);
        for (size_t i = 0; i < width; ++i) {
            const float rise = channel.values[after * width + i] - channel.values[before * width + i];
            spline.values[3 * key * width + i] = spline.values[(3 * key + 2) * width + i] =
                ratio(rise, channel.times[after] - channel.times[before]);
            spline.values[(3 * key + 1) * width + i] = channel.values[key * width + i];
        }
    }
    return spline;
}

/// New keys on the straight lines between the old would cut each corner, and the engine would cut it again.
Channel resampled(const Channel& channel, double fps) {
    Channel result{channel.property, channel.target, Interpolation::linear, {}, {}};
    const double last = channel.times.back();
    for (size_t key = 0; double(key) < last * fps - 1e-3; ++key) result.times.push_back(float(double(key) / fps));
    result.times.push_back(channel.times.back());

    const Channel spline = spline_through(channel);
    std::vector<double> value;
    for (const float time : result.times) {
        sample(spline, time, value);
        const double norm = channel.property == Property::rotation
                                ? std::sqrt(std::inner_product(value.begin(), value.end(), value.begin(), 0.0))
                                : 1;
        for (const double number : value) result.values.push_back(float(number / norm));
    }
    if (channel.property == Property::rotation) keep_signs(result.values);
    return result;
}

} // namespace

void keep_signs(std::vector<float>& values) {
    for (auto key = values.begin() + 4; key < values.end(); key += 4)
        if (std::inner_product(key, key + 4, key - 4, 0.0) < 0) std::transform(key, key + 4, key, std::negate());
}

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

void add_keys(Clip& clip, uint32_t node, std::span<const float> times, std::span<const Trs> keys,
              const Keying& keying) {
    const auto channel = [&](Property property) {
        return Channel{property, node, Interpolation::linear, {times.begin(), times.end()}, {}};
    };
    std::array channels{channel(Property::translation), channel(Property::rotation), channel(Property::scale)};
    for (const Trs& key : keys) {
        const Vec3f t = as<float>(key.translation), s = as<float>(key.scale);
        const Quaternion<double>& q = key.rotation;
        channels[0].values.insert(channels[0].values.end(), {t.x, t.y, t.z});
        channels[1].values.insert(channels[1].values.end(), {float(q.x), float(q.y), float(q.z), float(q.w)});
        channels[2].values.insert(channels[2].values.end(), {s.x, s.y, s.z});
    }
    keep_signs(channels[1].values);
    for (Channel& keyed : std::span(channels).first(keying.with_scale ? 3 : 2))
        clip.channels.push_back(keying.fps > 0 ? resampled(keyed, keying.fps) : std::move(keyed));
}

std::vector<Vec3d> continuous_euler(std::span<const Quaternion<double>> rotations) {
    std::vector<Vec3d> angles;
    for (const Quaternion<double>& rotation : rotations)
        angles.push_back(euler_near(to_matrix(rotation), angles.empty() ? Vec3d::zero() : angles.back()));
    return angles;
}

} // namespace bw
