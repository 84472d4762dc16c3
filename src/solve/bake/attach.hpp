#pragma once

#include "solve/bake/assemble.hpp"
#include "solve/bake/rig_motion.hpp"

namespace bw {

/// The rig's model with a decomposition added last: its free bones under the rig's, its mesh, and keys in every
/// clip. `rig_bones` are the nodes of its fixed bones. `rest` and `normals` are as for `assemble`.
Baked attach(const Problem& problem, const RigMotion& rig, std::span<const uint32_t> rig_bones, Decomposition solved,
             const UnitSpace& space, std::vector<Vec3f> rest, std::span<const Vec3f> normals,
             const KeyOptions& options);

} // namespace bw
