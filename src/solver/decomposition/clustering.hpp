#pragma once

#include "solver/decomposition/level.hpp"

namespace bw {

struct Clustering {
    size_t bones; ///< with the level's given ones; fewer than asked for, if more would gain nothing
    float error;
};

/// The solve's initialisation: groups a level's points into clusters that move rigidly, and leaves the fit with one
/// bone for each. `features` and `shells` are of those points. On the way there are `cluster_ratio` clusters for each
/// bone.
Clustering cluster(const Level& level, std::span<const TrajectoryFeatures> features, const Shells& shells, size_t bones,
                   float cluster_ratio, const Progress& progress);

} // namespace bw
