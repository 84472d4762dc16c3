// From the bones' motion in the world to keyframes in their parents' spaces.
#pragma once

#include "skeleton/baked_model.hpp"
#include "skeleton/keyframe_options.hpp"
#include "skeleton/skeleton.hpp"

namespace bw {

/// Sets `baked.keyed`, and gives those nodes new channels in the paired clips, so that `bones` move as `poses` do.
/// `binds` are as in a `Skeleton`, for all the baked model's nodes. New nodes get their rest pose in all other clips.
void key_bones(BakedModel& baked, std::span<const Bone> bones, std::span<const Affine<double>> binds,
               const Poses& poses, const UnitSpace& space, const Problem& problem, const KeyframeOptions& options);

} // namespace bw
