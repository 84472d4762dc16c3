#pragma once

#include <vector>

#include "solver/motion.hpp"

namespace bw {

std::vector<TrajectoryFeatures> trajectory_features(Motion& motion, Passes& passes);

/// Scales the motion's part of the features to count as much as the position's. A small part that moves on a large one
/// that does not then gets enough samples.
void balance_features(std::vector<TrajectoryFeatures>& features, float exact_error, Threads& threads);

} // namespace bw
