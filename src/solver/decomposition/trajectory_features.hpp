#pragma once

#include <vector>

#include "geometry/features.hpp"
#include "solver/motion.hpp"

namespace bw {

std::vector<TrajectoryFeatures> trajectory_features(Motion& motion, Threads& threads);

/// Scales the motion's part of the features to count as much as the position's. A small part that moves on a large one
/// that does not then gets enough samples.
void balance_features(std::vector<TrajectoryFeatures>& features, float exact_error);

} // namespace bw
