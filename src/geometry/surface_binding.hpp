#pragma once

#include <array>

#include "core/lists.hpp"
#include "core/math.hpp"
#include "core/threads.hpp"

namespace bw {

/// A point that is bound to a triangle of another mesh, by barycentric coordinates and an offset in the triangle's
/// axes.
struct SurfacePoint {
    std::array<uint32_t, 3> corners;
    Vec3f barycentric; ///< of the corners, at the triangle's nearest point
    Vec3f offset;      ///< from there, along `axes`

    /// Along the triangle's first edge, across it, and along its normal.
    [[nodiscard]] Mat3<float> axes(const Vec3f* mesh) const;
    [[nodiscard]] Vec3f on(const Vec3f* mesh) const;
};

/// Binds each point to the nearest of a mesh's triangles. Empty if none has any area.
std::vector<SurfacePoint> bind_to_surface(std::span<const Vec3f> points, const Lists& faces,
                                          std::span<const Vec3f> mesh, Threads& threads);

/// Where folds lie closer together than the points lie above them, the nearest triangle may be another fold's. This
/// moves such bindings to the fold that their `neighbours` are on.
void keep_to_one_fold(std::span<SurfacePoint> bindings, std::span<const Vec3f> points, const Lists& neighbours,
                      const Lists& faces, std::span<const Vec3f> mesh);

} // namespace bw
