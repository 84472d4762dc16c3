// Where new bones hang in a skeleton.
#pragma once

#include "core/threads.hpp"
#include "skeleton/skeleton.hpp"

namespace bw {

struct BonePlace {
    Vec3f
        pivot; ///< the centre of its skin: keyframes interpolate a rotation about it, which keeps that skin on its path
    std::optional<uint32_t> anchor; ///< on a rig, the skeleton's bone that most of that skin hangs from
};

/// `anchors` has a bone for each vertex, or is empty.
std::vector<BonePlace> places_of(const Mesh& mesh, size_t bones, std::span<const uint32_t> anchors, Threads& threads);

/// The node of the skeleton's bone that would leave this new bone the least to do, with a preference for those near it,
/// and a strong one for its anchor and the bones above that.
uint32_t choose_parent(const Skeleton& skeleton, const Poses& poses, size_t bone, const BonePlace& place,
                       const UnitSpace& space);

} // namespace bw
