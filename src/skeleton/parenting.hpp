// Where new bones hang in a skeleton.
#pragma once

#include "skeleton/skeleton.hpp"

namespace bw {

/// The centre of each bone's skin. Keyframes interpolate a rotation about it, which keeps that skin on its path.
std::vector<Vec3f> pivots_of(const Mesh& mesh, size_t bones);

/// The node of the skeleton's bone that would leave this new bone the least to do, with a preference for those near it.
uint32_t choose_parent(const Skeleton& skeleton, const Poses& poses, size_t bone, const Vec3f& pivot,
                       const UnitSpace& space);

} // namespace bw
