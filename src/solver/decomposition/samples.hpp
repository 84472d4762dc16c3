#pragma once

#include "solver/decomposition/sampling.hpp"
#include "solver/decomposition/schedule.hpp"

namespace bw {

/// The surface, and the samples of it that the stages work on.
struct Samples {
    Surface surface;
    std::vector<TrajectoryFeatures> features; ///< of its points, for as long as further samples may be taken
    Shells shells;                            ///< where there are many, those that move rigidly together are one

    std::vector<TrajectoryFeatures> coarse_features;
    Shells coarse_shells;
    Sample coarse;
    Sample fine;
};

/// Welds the surface and finds its features and shells, but takes no samples yet. `importance` is of each vertex, or
/// empty.
Samples describe_surface(Motion& motion, const Lists& faces, std::span<const float> importance, size_t most_bones,
                         const Machine& machine, const Progress& progress, const KeptApart& kept_apart = {});

/// Takes the samples of the coarse solve and the fine solve, in place of any earlier ones.
void take_samples(Samples& samples, size_t bones, const Schedule& schedule, Threads& threads, const Progress& progress);

/// All that another coarse solve needs, in little memory: the coarse sample, on a surface of its own points and their
/// neighbours.
Samples coarse_sample_alone(const Samples& samples);

} // namespace bw
