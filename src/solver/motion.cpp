#include "solver/motion.hpp"

#include <algorithm>
#include <cfloat>

#include "core/large_array.hpp"

namespace bw {
namespace {

/// A gap of this fraction of the mesh's size is no gap: no bone or weight is spent on it.
constexpr float negligible_gap = 2e-6F;

float reach_of(const Box& box) { return std::max(length(box.low), length(box.high)); }

} // namespace

FrameSummary summarize_frames(const Problem& problem, Frames& frames, std::optional<uint32_t> rest_frame,
                              const Machine& machine, const Progress& progress) {
    const size_t vertices = frames.vertices();
    if (!rest_frame && problem.rest.empty()) rest_frame = 0;

    FrameSummary summary;
    if (!rest_frame) summary.rest = large_copy<Vec3f>(problem.rest, machine.threads);
    summary.probes = scattered(vertices, most_probes);

    progress.report(0);
    frames.watch([progress](double done) { progress.report(done); });
    frames.for_each_group([&](const FrameGroup& group) {
        const std::vector<std::optional<Box>> boxes = machine.backend.passes().boxes(group, vertices);
        for (size_t i = 0; i < boxes.size(); ++i) {
            const std::span<const Vec3f> positions(group.positions[i], vertices);
            const std::optional<Box>& box = boxes[i];
            summary.boxes.push_back(box ? *box : checked_box(positions, problem.describe(group.first + i)));
            for (const uint32_t probe : summary.probes) summary.probe_trajectories.push_back(positions[probe]);
            if (rest_frame == group.first + i) summary.rest = large_copy(positions, machine.threads);
        }
    });
    frames.watch([progress](double) { progress.check(); });
    summary.rest_box = checked_box(summary.rest, "the rest pose");
    return summary;
}

Poses poses_on(const Poses& poses, std::span<const uint32_t> frames) {
    Poses some = poses.at_rest(frames.size());
    for (size_t bone = 0; bone < poses.bones(); ++bone)
        for (size_t i = 0; i < frames.size(); ++i) some[bone][i] = poses[bone][frames[i]];
    return some;
}

FrameSubset subset_of(const Motion& motion, std::span<const uint32_t> frames) {
    UnitSpace space{{}, motion.space.rest_origin, motion.space.scale};
    for (const uint32_t frame : frames) space.origins.push_back(motion.space.origins[frame]);
    return {motion.frames.subset(frames), space, poses_on(motion.given, frames)};
}

UnitSpace unit_space_of(const FrameSummary& summary, std::span<const uint32_t> keyframes) {
    UnitSpace space{{}, summary.rest_box.centre(), 1};
    float size = summary.rest_box.diagonal();
    for (const uint32_t keyframe : keyframes) {
        space.origins.push_back(summary.boxes[keyframe].centre());
        size = std::max(size, summary.boxes[keyframe].diagonal());
    }
    if (size > 1e-20F) space.scale = 1 / size;
    return space;
}

Motion select_motion(const FrameSummary& summary, const Frames& frames, std::span<const uint32_t> keyframes,
                     Threads& threads) {
    const UnitSpace space = unit_space_of(summary, keyframes);
    float reach = reach_of(summary.rest_box);
    for (const uint32_t keyframe : keyframes) reach = std::max(reach, reach_of(summary.boxes[keyframe]));

    const float exact_gap = std::min(1.0F, std::max(negligible_gap, FLT_EPSILON / 2 * reach * space.scale));
    Motion motion{frames.subset(keyframes), space, large_copy<Vec3f>(summary.rest, threads), {},
                  exact_gap * exact_gap,    {}};
    for (const auto& [vertex, position] : summary.rest_replacements) motion.rest[vertex] = position;
    threads.each(motion.rest.size(), 1 << 14,
                 [&](size_t vertex) { motion.rest[vertex] = space.place_rest(motion.rest[vertex]); });
    for (size_t frame = 0; frame < keyframes.size(); ++frame)
        for (size_t probe = 0; probe < summary.probes.size(); ++probe)
            motion.probe_moves.push_back(
                space.place(summary.probe_trajectories[keyframes[frame] * summary.probes.size() + probe], frame) -
                motion.rest[summary.probes[probe]]);
    return motion;
}

std::vector<const Vec3f*> hold_reference(const Problem& reference, Frames& frames, const Machine& machine,
                                         const Progress& progress) {
    summarize_frames(reference, frames, {}, machine, progress);
    std::vector<const Vec3f*> held;
    frames.for_each_group([&](const FrameGroup& all) { held.assign(all.positions.begin(), all.positions.end()); });
    return held;
}

} // namespace bw
