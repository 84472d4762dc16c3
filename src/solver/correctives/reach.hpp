// Which joints' shape keys may move which points. Each function gives a rising list of joints for each point, without
// the `skipped` ones.
#pragma once

#include "geometry/reference.hpp"
#include "solver/correctives/training_set.hpp"

namespace bw {

/// A point's own bones, their parents and their children. Bones that carry nothing are skipped over, and some of a
/// bone's very many children are left out.
Lists reach_by_weights(const WeldedMesh& body, const TrainingSet& training, std::span<const uint8_t> skipped,
                       Notes& notes);

/// The same, but a bone that does not swing, such as a twist bone, counts as a part of its parent. A muscle follows the
/// joints at both ends of its limb, however many bones that has.
Lists reach_along_limbs(const WeldedMesh& body, const TrainingSet& training, std::span<const uint8_t> skipped,
                        Notes& notes);

/// Adds the joints that open a large gap at a point when they alone are bent, as a finger does in the membrane beside
/// it.
Lists widen_to_large_gaps(const Lists& reach, const TrainingSet& training, std::span<const uint8_t> skipped,
                          const Reference& reference, const Progress& progress);

} // namespace bw
