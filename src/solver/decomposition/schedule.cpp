#include "solver/decomposition/schedule.hpp"

#include <algorithm>

namespace bw {
namespace {

/// The numbers of points here are for each bone.
Schedule preset(Quality quality) {
    switch (quality) {
    case Quality::fast:
        return {.coarse_points = 32,
                .coarse_frames = 16,
                .cluster_ratios = {1},
                .least_rounds = 6,
                .most_rounds = 6,
                .least_gain = 0,
                .relocations = 0,
                .other_relocations = 0,
                .fine_points = 32,
                .fine_rounds = 1,
                .detail_rounds = 2,
                .spring_generations = 4,
                .normals = {.in_poses = 2, .in_weights = 0, .solves_rest_normals = false}};
    case Quality::normal:
        return {.coarse_points = 48,
                .coarse_frames = 16,
                .cluster_ratios = {2},
                .least_rounds = 8,
                .most_rounds = 60,
                .least_gain = 0.045F,
                .relocations = 3,
                .other_relocations = 0,
                .fine_points = 110,
                .fine_rounds = 3,
                .detail_rounds = 5,
                .spring_generations = 16,
                .normals = {.in_poses = 2.5F, .in_weights = 0, .solves_rest_normals = false}};
    case Quality::best: break;
    }
    return {.coarse_points = 64,
            .coarse_frames = 32,
            .cluster_ratios = {2, 1, 3},
            .least_rounds = 15,
            .most_rounds = 150,
            .least_gain = 0.015F,
            .relocations = 8,
            .other_relocations = 3,
            .fine_points = 2000,
            .fine_rounds = 24,
            .detail_rounds = 24,
            .spring_generations = 40,
            .normals = {.in_poses = 1.5F, .in_weights = 1, .solves_rest_normals = true}};
}

} // namespace

Schedule make_schedule(const SolveOptions& options, size_t vertices, size_t frames) {
    // A few bones are cheap, and each has much surface to learn.
    const size_t bones = std::max<size_t>(options.bones, 12);
    Schedule schedule = preset(options.quality);
    if (options.of_shapes) { // each moves a small part of its own, such as a lip, which a usual sample steps over
        schedule.fine_points *= 2;
        schedule.fine_rounds += 5;
    }
    if (options.bone_scale != BoneScale::none) schedule.normals.in_weights = 0; // that step counts their length too
    if (options.bone_scale == BoneScale::axes) schedule.normals.in_poses *= 3;  // or bones flatten, and tilt them
    if (options.makes_chains()) { // a change passes along a chain slowly, and its joints need more frames to be placed
        schedule.coarse_frames = 32;
        schedule.least_rounds = schedule.most_rounds / 2;
        schedule.fine_rounds += 8;
    }
    schedule.coarse_points = std::min(vertices, schedule.coarse_points * bones);
    // More bones per vertex need more frames to tell them apart, and a long clip shows more kinds of pose.
    if (options.influences > 4 || frames > 8 * schedule.coarse_frames) schedule.coarse_frames *= 2;
    schedule.coarse_frames = frames > schedule.coarse_frames * 5 / 4 ? schedule.coarse_frames : frames;

    // The fine solve holds positions and normals on every frame. In a long clip, keep that well below the frames' own
    // size.
    constexpr size_t bytes_for_free = 20 << 20;
    const size_t affordable = vertices / 5 + bytes_for_free / (2 * sizeof(Vec3f) * frames);
    schedule.fine_points *= bones;
    if (vertices <= schedule.fine_points * 4 / 3) schedule.fine_points = vertices;
    schedule.fine_points = std::max(schedule.coarse_points, std::min(schedule.fine_points, affordable));

    if (options.iterations > 0) {
        schedule.least_rounds = schedule.most_rounds = int(options.iterations);
        schedule.fine_rounds = std::min(schedule.fine_rounds, int(options.iterations));
        schedule.detail_rounds = std::min(schedule.detail_rounds, int(options.iterations));
        schedule.spring_generations = std::min<size_t>(schedule.spring_generations, options.iterations);
        schedule.relocations = schedule.other_relocations = 0;
    }
    return schedule;
}

} // namespace bw
