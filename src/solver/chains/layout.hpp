// Lays a chain along the middle of each strip of a mesh.
#pragma once

#include "backend/backend.hpp"
#include "solver/chains/strips.hpp"

namespace bw {

struct ChainLayout {
    std::vector<Chain> chains;
    /// For each point, weights by its place alone: between the two nearest chains, and between two bones of each.
    Skin skin;
};

struct ChainPlan {
    size_t chains, bones; ///< the most in all
    size_t given;         ///< the bones that come before them
    float taper;          ///< joint k of n is at (k / n) to this power, along its chain
};

ChainLayout lay_out_chains(std::span<const StrandPoint> points, const ChainPlan& plan,
                           const std::optional<MirrorPlane>& plane);

/// The mean length of a bone, over the mean distance from a chain's middle to the nearest other's. Infinite with fewer
/// than two chains.
float length_over_spacing(std::span<const Chain> chains);

/// The given bones' poses, and then the chains' at rest.
Poses with_chains(Poses given, std::span<const Chain> chains);

} // namespace bw
