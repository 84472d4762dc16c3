#include "solve/decompose/schedule.hpp"

#include <algorithm>

namespace bw {
namespace {

/// With its points counted for each bone.
Schedule preset(Quality quality) {
    switch (quality) {
    case Quality::fast:
        return {.draft_points = 32,
                .draft_frames = 16,
                .starts = {1},
                .least_rounds = 6,
                .most_rounds = 6,
                .least_gain = 0,
                .exchanges = 0,
                .blind_exchanges = 0,
                .polish_points = 32,
                .polish_rounds = 1,
                .pose_normals = 2,
                .weight_normals = 0,
                .solves_normals = false};
    case Quality::normal:
        return {.draft_points = 48,
                .draft_frames = 16,
                .starts = {2},
                .least_rounds = 8,
                .most_rounds = 60,
                .least_gain = 0.045F,
                .exchanges = 3,
                .blind_exchanges = 0,
                .polish_points = 110,
                .polish_rounds = 3,
                .pose_normals = 2.5F,
                .weight_normals = 0,
                .solves_normals = false};
    case Quality::best: break;
    }
    return {.draft_points = 64,
            .draft_frames = 32,
            .starts = {2, 1, 3},
            .least_rounds = 15,
            .most_rounds = 150,
            .least_gain = 0.015F,
            .exchanges = 8,
            .blind_exchanges = 3,
            .polish_points = 2000,
            .polish_rounds = 24,
            .pose_normals = 1.5F,
            .weight_normals = 1,
            .solves_normals = true};
}

} // namespace

Schedule make_schedule(const SolveOptions& options, size_t vertices, size_t frames) {
    // A few bones are cheap, and each has much surface to learn.
    const size_t bones = std::max<size_t>(options.bones, 12);
    Schedule schedule = preset(options.quality);
    if (options.of_shapes) { // each moves a small part of its own, such as a lip, which a usual sample steps over
        schedule.polish_points *= 2;
        schedule.polish_rounds += 5;
    }
    schedule.draft_points = std::min(vertices, schedule.draft_points * bones);
    // More bones per vertex need more frames to tell them apart, and a long clip shows more kinds of pose.
    if (options.influences > 4 || frames > 8 * schedule.draft_frames) schedule.draft_frames *= 2;
    schedule.draft_frames = frames > schedule.draft_frames * 5 / 4 ? schedule.draft_frames : frames;

    // The polish holds positions and normals on every frame. In a long clip, keep that well below the frames' own size.
    constexpr size_t bytes_for_free = 20 << 20;
    const size_t affordable = vertices / 5 + bytes_for_free / (2 * sizeof(Vec3f) * frames);
    schedule.polish_points *= bones;
    if (vertices <= schedule.polish_points * 4 / 3) schedule.polish_points = vertices;
    schedule.polish_points = std::max(schedule.draft_points, std::min(schedule.polish_points, affordable));

    if (options.iterations > 0) {
        schedule.least_rounds = schedule.most_rounds = int(options.iterations);
        schedule.polish_rounds = std::min(schedule.polish_rounds, int(options.iterations));
        schedule.exchanges = schedule.blind_exchanges = 0;
    }
    return schedule;
}

} // namespace bw
