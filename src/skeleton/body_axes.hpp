// Which way a character's left and front are, and whether its two sides are alike.
#pragma once

#include <optional>

#include "skeleton/skeleton.hpp"

namespace bw {

struct BodyAxes {
    Vec3f left, up;
    std::optional<Vec3f> middle{}; ///< a point on the plane between a rig's sides, in unit space
    bool may_be_mirrored = true;   ///< false for a rig whose sides differ

    [[nodiscard]] Vec3f front() const { return cross(left, up); }
};

/// Left is where the rig's bones' names put it. Without such names, or without a rig, it is X, as glTF and Blender have
/// it.
BodyAxes body_axes(const Problem& problem, const Skeleton& skeleton, const UnitSpace& space);

} // namespace bw
