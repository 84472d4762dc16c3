// Kernels in which a thread follows one point through the frames.
#pragma once

#include "backend/weight_step.hpp"
#include "cuda/kernels/scene.cuh"

namespace bw::cuda {

BW_DEVICE void run(const GatherPaths& task, size_t item) {
    const Scene& scene = task.scene;
    const size_t point = item % scene.points, frame = task.run.first + item / scene.points;
    const size_t rows = scene.points * scene.channels;
    const Vec3f* positions = positions_of(task.run, item / scene.points);
    const auto placed = [&](uint32_t vertex) { return (positions[vertex] - task.origins[frame]) * task.scale; };

    set_entry(scene.paths.get(), rows, point * scene.channels, frame, placed(task.vertices[point]));
    if (scene.channels == 1) return;
    const Triangle stencil = task.stencils[point];
    const Vec3f corner = placed(stencil.a);
    set_entry(scene.paths.get(), rows, 2 * point + 1, frame,
              normalized(cross(placed(stencil.b) - corner, placed(stencil.c) - corner)));
}

BW_DEVICE void run(const SingleErrors& task, size_t item) {
    const Scene& scene = task.scene;
    const Trial trial = task.trials[item];
    const Vec3f rest = rest_of(scene, trial.point);
    float sum = 0;
    for (size_t frame = 0; frame < scene.frames; ++frame)
        sum += squared(pose_of(scene, trial.bone, frame) * rest - target_of(scene, trial.point, frame));
    task.errors[item] = sum / float(scene.frames);
}

/// Sums weights by bone, as `WeightTally` does, but without a place for every bone.
struct ShortTally {
    /// Three times the most candidates. Beyond it the lightest make way, and they would hardly have been chosen.
    static constexpr size_t room = 48;

    Influence sums[room];
    size_t count = 0;

    BW_DEVICE void add(uint32_t bone, float weight) {
        size_t lightest = 0;
        for (size_t i = 0; i < count; ++i) {
            if (sums[i].bone == bone) {
                sums[i].weight += weight;
                return;
            }
            if (sums[i].weight < sums[lightest].weight) lightest = i;
        }
        if (count < room) sums[count++] = {bone, weight};
        else if (weight > sums[lightest].weight) sums[lightest] = {bone, weight};
    }
};

BW_DEVICE Candidates candidates_of(const WeightTask& task, uint32_t point) {
    const Scene& scene = task.scene;
    List neighbours = list_of(scene.neighbours, point);
    if (neighbours.count == 0) neighbours = {&point, 1};
    const float share = 1 / float(neighbours.count);
    ShortTally tally;
    for (uint32_t i = 0; i < neighbours.count; ++i) {
        const Influence* slots = slots_of(scene, neighbours.items[i]);
        for (size_t k = 0; k < scene.skin_width; ++k)
            if (slots[k].weight * share > 0) tally.add(slots[k].bone, slots[k].weight * share);
    }
    sort_by_weight(tally.sums, tally.count);

    const Influence* own = slots_of(scene, point);
    const List trials = list_of(task.trial_bones, own[0].bone);
    return choose_candidates(
        {own, scene.skin_width, tally.sums, tally.count, trials.items, trials.count, task.first_trial},
        task.limits.influences, task.candidates);
}

template <int N> BW_DEVICE void add_products(const Vec3f (&gaps)[N], float (&sums)[N][N]) {
    BW_UNROLL
    for (int i = 0; i < N; ++i)
        for (int j = 0; j <= i; ++j)
            sums[i][j] = sums[i][j] + gaps[i].x * gaps[j].x + gaps[i].y * gaps[j].y + gaps[i].z * gaps[j].z;
}

template <int N>
BW_DEVICE void add_frame(const WeightTask& task, size_t point, size_t frame, const Candidates& candidates,
                         float (&sums)[N][N]) {
    const Scene& scene = task.scene;
    const Vec3f rest = rest_of(scene, point), target = target_of(scene, point, frame);
    Vec3f gaps[N];
    BW_UNROLL
    for (int c = 0; c < N; ++c) gaps[c] = pose_of(scene, candidates.bones[c], frame) * rest - target;
    if (task.tail_weight > 0) reweight_tail(candidates.weights, task.tail_weight, 0, gaps);
    add_products(gaps, sums);
    if (task.normal_length == 0) return;

    const Vec3f normal = scene.rest_normals[point] * task.normal_length;
    const Vec3f target_normal = target_normal_of(scene, point, frame) * task.normal_length;
    BW_UNROLL
    for (int c = 0; c < N; ++c) gaps[c] = pose_of(scene, candidates.bones[c], frame).linear * normal - target_normal;
    add_products(gaps, sums);
}

template <int N>
BW_DEVICE SimplexProblem<float, N> problem_of(const WeightTask& task, size_t point, const Candidates& candidates) {
    constexpr size_t stretch = 32; // frames that are summed apart, or a long clip's rounding would hide alike bones
    const size_t frames = task.scene.frames;
    const float per_frame = 1 / float(frames);
    SimplexProblem<float, N> problem{};
    for (size_t first = 0; first < frames; first += stretch) {
        float sums[N][N] = {};
        for (size_t frame = first; frame < first + stretch && frame < frames; ++frame)
            add_frame(task, point, frame, candidates, sums);
        BW_UNROLL
        for (int i = 0; i < N; ++i)
            for (int j = 0; j <= i; ++j) problem.gram[i][j] += sums[i][j] * per_frame;
    }

    float prior[N];
    for (int i = 0; i < N; ++i) prior[i] = candidates.prior[i];
    set_prior(problem, float(candidates.count), float(candidates.own), prior, task.smoothness);
    return problem;
}

template <int N> BW_DEVICE void run(const SolveWeights<N>& task, size_t point) {
    const Scene& scene = task.scene;
    const auto width = size_t(task.limits.influences);
    if (is_locked(scene, point)) {
        for (size_t k = 0; k < width && task.skin; ++k)
            task.skin[point * width + k] = k < scene.skin_width ? slots_of(scene, point)[k] : Influence{};
        return;
    }

    const Candidates candidates = candidates_of(task, uint32_t(point));
    SimplexProblem<float, N> problem = problem_of<N>(task, point, candidates);

    // One loop for the solve with all candidates and for those without each own bone: its code is large.
    float weights[N], error = 0;
    for (int without = -1; without < (task.losses ? candidates.own : 0); ++without) {
        for (int i = 0; i < N; ++i) problem.usable[i] = i < candidates.count && i != without ? 1.0F : 0.0F;
        const SimplexSolution<float, N> solution = solve_simplex(problem, task.limits);
        for (int i = 0; i < N; ++i) weights[i] = solution.weights[i];
        if (without < 0) error = solution.error;
        else task.losses[point * scene.skin_width + size_t(without)] = solution.error - error;
    }
    if (task.skin) write_weights(candidates, weights, task.rounding, &task.skin[point * width], width);
}

BW_DEVICE void run(const SolveRest& task, size_t point) {
    const Scene& scene = task.scene;
    const Vec3f rest = rest_of(scene, point);
    ResidualSums<float> sums;
    for (size_t frame = 0; frame < scene.frames; ++frame) {
        const Affine<float> pose = blended_pose(scene, point, frame);
        sums.add(pose.linear, target_of(scene, point, frame) - pose * rest);
    }
    const Residual residual = mean_of(sums, scene.frames);
    task.gaps[point] = residual.error;
    task.gaps[scene.points + point] = residual.worst;
    if (!task.offsets) return;

    const List neighbours = list_of(scene.neighbours, point);
    task.offsets[point] = is_locked(scene, point)
                              ? scene.offsets[point]
                              : best_offset(scene.offsets.get(), point, neighbours.items, neighbours.count, residual,
                                            task.spacing[point], task.rest_stiffness);
}

} // namespace bw::cuda
