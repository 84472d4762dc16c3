// The stage after the coarse solve, which works on every frame.
#pragma once

#include "solver/decomposition/coarse_solve.hpp"

namespace bw {

/// What all stages of one decomposition share.
struct SolverContext {
    Motion& motion;
    Samples& samples;
    const SolveOptions& options;
    const Schedule& schedule;
    Batches batches;
    const Machine& machine;
};

/// Transfers the fit, as it is, to another sample's points, and to all frames.
LevelFit on_every_frame(const LevelFit& from, Sample sample, const SolverContext& context);

/// Rounds in which the largest gaps count for more. Idle bones are put to use, up to `bones` in all.
void solve_fine(Alternation& alternation, size_t bones, int rounds, const Progress& progress);

/// Further rounds, in which the bones and that many detail keys are solved together.
void solve_with_detail_keys(Alternation& alternation, size_t keys, int rounds, const Progress& progress);

bool has_every_point(const Level& level, const Surface& surface);

} // namespace bw
