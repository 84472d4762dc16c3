// How a mesh hangs. A *strand* is a line on it from where it is held to a free end, along which the distance from the
// held points grows fastest: on a skirt, from the waist straight down to the hem.
#pragma once

#include <span>
#include <vector>

#include "core/lists.hpp"
#include "core/math.hpp"

namespace bw {

/// A point of a sample, and the strand that it lies on. In unit space, in the rest pose.
struct StrandPoint {
    Vec3f position{}, normal{};
    Vec3f root{}, tip{}; ///< of its strand
    float depth = 0;     ///< its distance from the held points, over the surface
    float length = 0;    ///< of its strand
    float importance = 0;
    uint32_t bone = 0; ///< the given bone that its strand hangs from

    [[nodiscard]] bool is_held() const { return depth == 0; }
};

/// Fills in the strands of points whose depth is zero if they are held, and infinite if not. Some must be held. A piece
/// with no such point hangs from a piece that has one.
std::vector<StrandPoint> trace_strands(std::vector<StrandPoint> points, const Lists& neighbours);

/// The plane between a mesh's two sides.
struct MirrorPlane {
    Vec3f origin, left;

    [[nodiscard]] float offset_of(const Vec3f& point) const { return dot(point - origin, left); }
    [[nodiscard]] Vec3f image_of(const Vec3f& point) const { return point - left * (2 * offset_of(point)); }
    [[nodiscard]] Vec3f image_of_direction(const Vec3f& v) const { return v - left * (2 * dot(v, left)); }
    [[nodiscard]] StrandPoint image_of(StrandPoint point) const;
};

/// Whether the two sides are alike and hang alike, but for such folds as a simulation leaves.
bool is_symmetric(std::span<const StrandPoint> points, const MirrorPlane& plane);

} // namespace bw
