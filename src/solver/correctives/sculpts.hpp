// Places the shape keys for poses that an artist has sculpted.
#pragma once

#include "geometry/reference.hpp"
#include "solver/correctives/training_set.hpp"

namespace bw {

struct SculptKeys {
    std::vector<ShapeKeyAngle> shape_keys;
    Lists reach; ///< for each point, the joints that may move it, rising
};

/// Each frame of the training set is a sculpt. A point counts as sculpted if it lies further than `least_gap` from the
/// skin.
SculptKeys shape_keys_for_sculpts(const WeldedMesh& body, const TrainingSet& training, const Reference& reference,
                                  std::span<const uint8_t> skipped, bool twist, float least_gap,
                                  const Progress& progress);

} // namespace bw
