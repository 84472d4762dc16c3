// Chains as the nodes of a model.
#pragma once

#include "backend/unit_space.hpp"
#include "skeleton/baked_model.hpp"
#include "skeleton/bone.hpp"

namespace bw {

/// Adds the chains' bones to the model and to `bones`, which must have all those of the solve before them. The end
/// nodes come after all chains' bones. `binds` gets each new node's matrix into the world.
void add_chains(BakedModel& baked, std::vector<Bone>& bones, std::vector<Affine<double>>& binds,
                std::span<const Chain> chains, const UnitSpace& space);

/// Flags the nodes that an earlier bake made as chains, as far as their names and parents show.
struct ChainFlags {
    std::vector<uint8_t> bones, ends;
};

ChainFlags find_chains(const Model& model);

} // namespace bw
