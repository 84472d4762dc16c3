#pragma once

#include "solve/decompose/prepare.hpp"
#include "solve/decompose/refiner.hpp"

namespace bw {

struct Draft {
    std::unique_ptr<Level> level; ///< perhaps on only some of the frames
    Refiner refiner;
    Poses poses; ///< on all of them, if the level has not
};

/// Alternates for as long as that pays. Idle bones are put to use, up to `bones` in all.
void converge(Refiner& refiner, size_t bones, const Schedule& schedule, const Progress& progress);

/// Solves the draft's poses on every frame, and returns the frames' errors. Its skin is known by now, so a
/// rigid fit and a few steps find them.
std::vector<float> pose_every_frame(Draft& draft, const Surface& surface, const Motion& motion, const Machine& machine);

/// Finds the bones and their rough weights, on few points and few frames.
Draft solve_draft(const Samples& samples, const Motion& motion, const SolveOptions& options, const Schedule& schedule,
                  const Machine& machine, const Progress& progress);

} // namespace bw
