#pragma once

#include <vector>

#include "core/math.hpp"

namespace bw {

/// Moves and scales the frames so that they lie about the origin and have about unit size, where floats are most
/// precise.
struct UnitSpace {
    std::vector<Vec3f> origins; ///< of each frame
    Vec3f rest_origin{};
    float scale = 1;

    [[nodiscard]] Vec3f place(const Vec3f& position, size_t frame) const { return (position - origins[frame]) * scale; }
    [[nodiscard]] Vec3f place_rest(const Vec3f& position) const { return (position - rest_origin) * scale; }
    [[nodiscard]] Vec3d unplace_rest(const Vec3f& position) const {
        return as<double>(rest_origin) + as<double>(position) * (1.0 / scale);
    }

    /// These convert a transform from the rest pose to a frame into unit space, and back.
    [[nodiscard]] Affine<float> place(const Affine<double>& pose, size_t frame) const {
        return as<float>(
            Affine<double>{pose.linear, (pose * as<double>(rest_origin) - as<double>(origins[frame])) * double(scale)});
    }
    [[nodiscard]] Affine<double> unplace(const Affine<float>& pose, size_t frame) const {
        const Mat3<double> linear = as<double>(pose.linear);
        return {linear, as<double>(origins[frame]) + as<double>(pose.translation) * (1.0 / scale) -
                            linear * as<double>(rest_origin)};
    }
};

} // namespace bw
