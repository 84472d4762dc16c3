// The one way in which a solve's result becomes a model.
#pragma once

#include "core/threads.hpp"
#include "skeleton/baked_model.hpp"
#include "skeleton/keyframe_options.hpp"
#include "skeleton/skeleton.hpp"

namespace bw {

/// The skeleton's model with a solve put into it: new bones last, the mesh or its new weights, and keyframes. `mesh`
/// has its skin on the bones of `poses`, of which the skeleton's own are the first. On a rig, `anchors` has for each
/// vertex the bone that its cloth hangs from. The last bones of `poses` are those of `chains`.
BakedModel build_model(const Skeleton& skeleton, Mesh mesh, const Poses& poses, const UnitSpace& space,
                       const Problem& problem, const KeyframeOptions& options, Threads& threads,
                       std::span<const uint32_t> anchors = {}, std::span<const Chain> chains = {});

/// Gives one of the model's meshes a skin on the solve's bones. `mesh_bind` takes it to the world of the solve's rest
/// pose.
void replace_skin(BakedModel& baked, uint32_t mesh, Skin skin, const Affine<double>& mesh_bind);

} // namespace bw
