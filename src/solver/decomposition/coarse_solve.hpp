// The first stage of the coarse-to-fine solve, which decides where the bones go.
#pragma once

#include "solver/decomposition/alternation.hpp"
#include "solver/decomposition/samples.hpp"

namespace bw {

struct LevelFit {
    std::unique_ptr<Level> level; ///< perhaps on only some of the frames
    Alternation alternation;
    Poses poses; ///< on all of them, if the level has not
};

/// Alternates for as long as the error falls enough. Idle bones are put to use, up to `bones` in all.
void converge(Alternation& alternation, size_t bones, const Schedule& schedule, const Progress& progress);

/// Solves a coarse fit's poses on every frame, and returns the frames' errors. Its skin is known by now, so a rigid fit
/// and a few steps find them.
std::vector<float> pose_every_frame(LevelFit& coarse, const Surface& surface, const Motion& motion,
                                    const Machine& machine);

/// Finds the bones and their rough weights, on few points and few frames.
LevelFit solve_coarse(const Samples& samples, const Motion& motion, const SolveOptions& options,
                      const Schedule& schedule, const Machine& machine, const Progress& progress);

} // namespace bw
