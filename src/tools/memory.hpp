// Estimates a job's peak memory, and plans how it stays within the limit.
#pragma once

#include <optional>

#include "model/model.hpp"
#include "model/problem.hpp"
#include "solver/options.hpp"

namespace bw {

struct JobSize {
    uint64_t vertices;
    uint64_t corners;         ///< of all faces
    uint64_t frames;          ///< of all clips
    uint64_t pulled_frames;   ///< those among them that are fetched when needed
    uint64_t rig_bytes = 0;   ///< of the character that the mesh hangs on
    uint64_t extra_bytes = 0; ///< for a start and for target meshes
    uint64_t target_vertices = 0;
    uint64_t clips = 1;
    uint64_t rig_nodes = 0;
    double rig_seconds = 0; ///< of all its clips
    double source_seconds = 0;

    static JobSize of(const Problem& problem);
};

/// How a job stays within its memory limit. If the pulled frames do not all fit, it streams them.
struct MemoryPlan {
    uint64_t bytes = 0;             ///< at the peak, with the frames that are held
    size_t frames_held = 0;         ///< of the pulled frames, at a time
    size_t frames_blended = 1;      ///< the copies with a loop's blend that are held at a time
    size_t batch_points = 0;        ///< in a bake's last pass
    std::optional<Message> refusal; ///< the amount and what to change, if even this plan is over the limit

    void require_fit() const {
        if (refusal) throw OverMemoryLimit(*refusal);
    }
};

constexpr double program_bytes = 7 << 20; ///< the code, and all that is small
double bytes_of(const Model& model);

/// Sets the plan's refusal, if it is over the limit. `remedy` follows "raise the limit, or".
void refuse_if_over(MemoryPlan& plan, uint64_t limit, const std::string& remedy);
/// Throws that refusal at once, for a job that has no plan to make.
void require_within(double bytes, uint64_t limit, const std::string& remedy);

MemoryPlan plan_bake(const JobSize& size, const SolveOptions& solve, const KeyframeOptions& keyframes, unsigned threads,
                     uint64_t limit);
/// An accelerator keeps the points' paths itself, so a far larger batch fits in what a bake's plan leaves free.
size_t batch_without_paths(const MemoryPlan& plan, const SolveOptions& solve, uint64_t limit);
/// A host's own reference must be held whole; the character's motion is played a few frames at a time.
MemoryPlan plan_budget(const JobSize& size, const Model& character, bool given_reference, unsigned threads,
                       uint64_t limit);
MemoryPlan plan_measure(const JobSize& size, unsigned threads, uint64_t limit);

} // namespace bw
