#include "solver/decomposition/scale_axes.hpp"

#include "core/jacobi_rotation.hpp"

namespace bw {
namespace {

/// The axes that these poses come nearest to leaving at right angles. They turn no further from X, Y and Z than needed.
Mat3<float> common_stretch_axes(std::span<const Affine<float>> poses) {
    constexpr size_t sweeps = 6;
    std::array axes{Vec3d{1, 0, 0}, Vec3d{0, 1, 0}, Vec3d{0, 0, 1}};
    for (size_t step = 0; step < 3 * sweeps; ++step) {
        Vec3d &a = axes[step % 3], &b = axes[(step + 1) % 3];
        JacobiRotation rotation;
        for (const Affine<float>& pose : poses) rotation.add(as<double>(pose.linear) * a, as<double>(pose.linear) * b);
        const double cosine = std::cos(rotation.angle()), sine = std::sin(rotation.angle());
        const Vec3d turned = a * cosine + b * sine;
        b = b * cosine - a * sine;
        a = turned;
    }
    return as<float>(Mat3<double>{axes[0], axes[1], axes[2]});
}

} // namespace

void choose_scale_axes(Fit& fit, size_t first) {
    Poses poses = fit.poses();
    for (size_t bone = first; bone < poses.bones(); ++bone)
        poses.scalings[bone].axes = common_stretch_axes(poses[bone]);
    fit.set_poses(poses);
}

} // namespace bw
