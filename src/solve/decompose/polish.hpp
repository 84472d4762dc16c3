// The stages after the draft, which work on every frame.
#pragma once

#include "solve/decompose/draft.hpp"
#include "solve/decompose/spread.hpp"

namespace bw {

/// What all stages of one decomposition share.
struct Workbench {
    Motion& motion;
    Samples& samples;
    const SolveOptions& options;
    const Schedule& schedule;
    size_t batch_points; ///< that the last pass, over all points, loads at a time
    const Machine& machine;
};

struct Solution {
    PointSkin points; ///< with no offsets if the rest pose was kept
    Poses poses;
    WeightStep step; ///< that gave the points their weights
};

/// The fit as it is, on another sample's points. `frames` are the level's own, or all.
Draft moved(const Draft& from, Sample sample, std::span<const uint32_t> frames, const Workbench& bench);
Draft on_every_frame(const Draft& from, Sample sample, const Workbench& bench);

/// Rounds in which the largest gaps count for more. Idle bones are put to use, up to `bones` in all.
void polish(Refiner& refiner, size_t bones, int rounds, const Progress& progress);

bool has_every_point(const Level& level, const Surface& surface);

/// Weights for every point, as the engine will store them. The solve can go on afterwards.
Solution finish(Refiner& refiner, const Workbench& bench, const Progress& progress);

} // namespace bw
