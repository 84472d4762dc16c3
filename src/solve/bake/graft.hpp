#pragma once

#include "solve/bake/assemble.hpp"
#include "solve/bake/footing.hpp"

namespace bw {

/// The start's model with a decomposition put into it: new weights, new keys, and new bones last. The rest is as for
/// `assemble`.
Baked graft(const Problem& problem, const Footing& footing, Decomposition solved, const UnitSpace& space,
            std::vector<Vec3f> rest, std::span<const Vec3f> normals, const KeyOptions& options);

/// Gives one of the footing's dependants its skin on the solve's bones.
void graft_dependant(Baked& baked, const Footing& footing, uint32_t index, Skin skin);

} // namespace bw
