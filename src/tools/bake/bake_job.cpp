#include "tools/bake/bake_job.hpp"

#include <algorithm>

#include "solver/decomposition/schedule.hpp"

namespace bw {
namespace {

MemoryPlan plan_memory(const BakeInputs& inputs, const Machine& machine) {
    SolveOptions solve = inputs.solve;
    solve.bones += uint32_t(inputs.skeleton.bones.size());
    MemoryPlan memory =
        plan_bake(JobSize::of(inputs.problem), solve, inputs.keyframes, machine.threads.count(), machine.memory_limit);
    memory.require_fit();
    return memory;
}

/// A search for a largest gap seldom reaches its cap.
uint32_t usual_bones(const SolveOptions& solve) {
    return solve.max_gap_mm > 0 ? std::min(solve.bones, 72U) : solve.bones;
}

/// About how long the steps that a GPU can take over keep one core busy, from the benchmark's cases. This only decides
/// whether a GPU is worth starting.
double solving_seconds(const Frames& frames, const SolveOptions& solve, const KeyframeOptions& keyframes) {
    const size_t keyframe_count = frames.size() / keyframes.every + 1;
    SolveOptions usual = solve;
    usual.bones = usual_bones(solve);
    const Schedule schedule = make_schedule(usual, frames.vertices(), keyframe_count);
    const double coarse = double(schedule.cluster_ratios.size() * schedule.coarse_points * schedule.coarse_frames) *
                          (schedule.least_rounds + 30);
    const double later = double(keyframe_count) *
                         (double(schedule.fine_points) * (schedule.fine_rounds + 1) + double(frames.vertices()));
    return 7.5e-9 * solve.influences * (coarse + later);
}

JobShape shape_of(const BakeInputs& inputs) {
    const SolveOptions& solve = inputs.solve;
    const size_t added = std::min<size_t>(usual_bones(solve), inputs.problem.vertices);
    return {added + inputs.skeleton.bones.size(), int(solve.influences), solve.detail_keys};
}

std::optional<uint32_t> given_rest_frame(const BakeInputs& inputs) {
    if (inputs.solve.rest_frame) return *inputs.solve.rest_frame - uint32_t(inputs.problem.clips[0].first_frame);
    // On a rig the problem's own rest pose counts only where it is to be kept.
    return inputs.problem.rig && inputs.solve.rest != RestMode::keep ? std::optional(0U) : std::nullopt;
}

} // namespace

BakeJob::BakeJob(BakeInputs checked, bool with_report, const Machine& machine, const Progress& progress)
    : inputs(std::move(checked)), memory(plan_memory(inputs, machine)),
      frames(inputs.problem.frames(), inputs.problem.vertices, memory.frames_held, &machine.threads),
      device(machine,
             solving_seconds(frames, inputs.solve, inputs.keyframes) +
                 (with_report ? 1.5 * measuring_seconds(frames) : 0),
             shape_of(inputs), frames, inputs.problem.faces, progress),
      rest_frame(given_rest_frame(inputs)), summary(device.run([&](const Machine& on) {
          return summarize_frames(inputs.problem, frames, rest_frame, on, progress);
      })),
      solved_frames(frames) {}

Batches BakeJob::batches(const Machine& machine) const {
    if (machine.accelerator == nullptr) return {memory.batch_points, memory.batch_points};
    return {std::min(
                batch_without_paths(memory, inputs.solve, machine.memory_limit),
                machine.accelerator->batch_points(solved_frames.subset(keyframes), keyframes.size() + unposing_frames)),
            memory.batch_points};
}

} // namespace bw
