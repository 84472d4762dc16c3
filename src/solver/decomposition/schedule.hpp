#pragma once

#include <cstddef>
#include <vector>

#include "solver/objective.hpp"
#include "solver/options.hpp"

namespace bw {

/// How much work each stage of a solve gets. It depends on the options and the problem's size alone.
struct Schedule {
    // The coarse solve: few points, few frames, many rounds.
    size_t coarse_points;
    size_t coarse_frames;
    size_t most_coarse_frames = 128;   ///< for a second one, if those frames were not representative
    std::vector<float> cluster_ratios; ///< clusters for each bone, in each initialisation; the best is kept
    int least_rounds;
    int most_rounds;
    float least_gain;      ///< of the error in three rounds; below it they stop
    int relocations;       ///< tries at moving bones to where the error is, for a fit whose error is in few places
    int other_relocations; ///< and for any other

    // The fine solve: more points, every frame, few rounds.
    size_t fine_points;
    int fine_rounds;
    int detail_rounds; ///< further ones, with detail keys in place

    size_t spring_generations; ///< of each search for the springs' settings

    NormalTerms normals;
};

/// Each shell brings samples of its own, whatever the schedule says. More than this, such as leaves or loose points,
/// say nothing about where bones belong, and are taken as one.
inline size_t most_shells(size_t bones) { return 4 * bones + 64; }

/// In the last stage, where each thread takes a batch of its own.
constexpr size_t small_batch_points = 512;

/// The frames on which a garment is first fitted to its rig alone.
constexpr size_t unposing_frames = 12;

Schedule make_schedule(const SolveOptions& options, size_t vertices, size_t frames);

} // namespace bw
