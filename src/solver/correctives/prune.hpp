// Ranks the shape keys by how much each helps.
#pragma once

#include "solver/correctives/fit.hpp"

namespace bw {

/// The best few of the shape keys, with rough offsets on a sample of the points.
struct Subset {
    std::vector<ShapeKeyAngle> shape_keys;
    std::vector<PatchFit> fits;
};

struct Ranking {
    std::vector<uint32_t> order; ///< the shape keys, those that help most first
    std::vector<double> gains;   ///< how much each of those lowers the squared error, after the ones before it
    std::vector<Subset> subsets; ///< of 1, 2, 4 and so on, and of all; the most first
    size_t sample_every = 1;     ///< the points of the subsets are those whose numbers are multiples of this

    /// The first `count`, in the order of `shape_keys`.
    [[nodiscard]] std::vector<ShapeKeyAngle> best(std::span<const ShapeKeyAngle> shape_keys, size_t count) const;

    /// How many are worth their cost in a game.
    [[nodiscard]] size_t worthwhile() const;
};

/// `fits` are those of all `shape_keys`. It takes their inverses.
Ranking rank_shape_keys(std::span<const ShapeKeyAngle> shape_keys, std::span<PatchFit> fits, size_t points,
                        const Progress& progress);

} // namespace bw
