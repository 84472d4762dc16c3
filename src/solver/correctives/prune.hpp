#pragma once

#include "solver/correctives/fit.hpp"

namespace bw {

/// The `count` shape keys that help most. `fits` are those of all `shape_keys`, with their inverses.
std::vector<ShapeKeyAngle> best_shape_keys(std::span<const ShapeKeyAngle> shape_keys, std::vector<PatchFit> fits,
                                           size_t count, const Progress& progress);

} // namespace bw
