#include "solve/survey.hpp"

#include <algorithm>
#include <cfloat>

namespace bw {
namespace {

/// A gap of this share of the mesh's size is no gap: no bone or weight is spent on it.
constexpr float negligible_gap = 2e-6F;

float reach_of(const Box& box) { return std::max(length(box.low), length(box.high)); }

} // namespace

Survey survey_frames(const Problem& problem, Frames& frames, std::optional<uint32_t> rest_frame, Threads& threads,
                     const Progress& progress) {
    const size_t vertices = frames.vertices();
    if (!rest_frame && problem.rest.empty()) rest_frame = 0;

    Survey survey;
    if (!rest_frame) survey.rest = problem.rest;
    survey.probes = scattered(vertices, most_probes);

    frames.watch([&](double done) { progress.report(done); });
    frames.for_each_group([&](const FrameGroup& group) {
        std::vector<std::optional<Box>> boxes(group.positions.size());
        threads.each(boxes.size(), 1, [&](size_t i) { boxes[i] = box_of({group.positions[i], vertices}); });
        for (size_t i = 0; i < boxes.size(); ++i) {
            const std::span<const Vec3f> positions(group.positions[i], vertices);
            const std::optional<Box>& box = boxes[i];
            survey.boxes.push_back(box ? *box : checked_box(positions, problem.describe(group.first + i)));
            for (const uint32_t probe : survey.probes) survey.probe_paths.push_back(positions[probe]);
            if (rest_frame == group.first + i) survey.rest.assign(positions.begin(), positions.end());
        }
    });
    frames.watch([progress](double) { progress.check(); });
    return survey;
}

Excerpt excerpt_of(const Motion& motion, std::span<const uint32_t> frames) {
    UnitSpace space{{}, motion.space.rest_origin, motion.space.scale};
    for (const uint32_t frame : frames) space.origins.push_back(motion.space.origins[frame]);
    Poses given(motion.given.bones(), frames.size());
    given.fixed = motion.given.fixed;
    for (size_t bone = 0; bone < given.bones(); ++bone)
        for (size_t i = 0; i < frames.size(); ++i) given[bone][i] = motion.given[bone][frames[i]];
    return {motion.frames.subset(frames), space, given};
}

Frames frames_over(std::span<const std::vector<Vec3f>> positions) {
    std::vector<Frame> frames;
    for (const std::vector<Vec3f>& frame : positions) frames.push_back({frame.data(), {}});
    return {frames, positions.front().size(), 0};
}

std::vector<uint32_t> scattered(size_t vertices, size_t count) {
    constexpr uint64_t prime = 2654435761;
    std::vector<uint32_t> chosen(std::min(count, vertices));
    for (size_t i = 0; i < chosen.size(); ++i) chosen[i] = uint32_t(i * prime % vertices);
    return chosen;
}

std::vector<uint32_t> spread_frames(size_t frames, size_t count) {
    std::vector<uint32_t> chosen(std::min(count, frames));
    for (size_t i = 0; i < chosen.size(); ++i) chosen[i] = uint32_t((2 * i + 1) * frames / (2 * chosen.size()));
    return chosen;
}

Motion select_motion(const Survey& survey, const Frames& frames, std::span<const uint32_t> keys) {
    const Box rest_box = checked_box(survey.rest, "the rest pose");
    UnitSpace space{{}, rest_box.centre(), 1};
    float size = rest_box.diagonal(), reach = reach_of(rest_box);
    for (const uint32_t key : keys) {
        space.origins.push_back(survey.boxes[key].centre());
        size = std::max(size, survey.boxes[key].diagonal());
        reach = std::max(reach, reach_of(survey.boxes[key]));
    }
    if (size > 1e-20F) space.scale = 1 / size;

    const float exact_gap = std::min(1.0F, std::max(negligible_gap, FLT_EPSILON / 2 * reach * space.scale));
    Motion motion{frames.subset(keys), space, survey.rest, {}, exact_gap * exact_gap, {}};
    for (Vec3f& position : motion.rest) position = space.place_rest(position);
    for (size_t frame = 0; frame < keys.size(); ++frame)
        for (size_t probe = 0; probe < survey.probes.size(); ++probe)
            motion.probe_moves.push_back(
                space.place(survey.probe_paths[keys[frame] * survey.probes.size() + probe], frame) -
                motion.rest[survey.probes[probe]]);
    return motion;
}

} // namespace bw
