#pragma once

#include "solver/decomposition/sampling.hpp"
#include "solver/decomposition/schedule.hpp"

namespace bw {

/// The surface, and the samples of it that the stages work on.
struct Samples {
    Surface surface;
    std::vector<TrajectoryFeatures> features; ///< of its points, for as long as further samples may be taken
    Shells shells;

    std::vector<TrajectoryFeatures> coarse_features;
    Shells coarse_shells;
    Sample coarse;
    Sample fine;
};

/// With no samples yet. `importance` is of each vertex, or empty.
Samples describe_surface(Motion& motion, const Lists& faces, std::span<const float> importance, size_t bones,
                         Threads& threads, const Progress& progress);

/// The draft's and the polish's.
void take_samples(Samples& samples, const Schedule& schedule, Threads& threads, const Progress& progress);

/// One more, of about `count` points.
Sample resample(const Samples& samples, size_t count, Threads& threads);

} // namespace bw
