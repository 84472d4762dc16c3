// Kernels in which a thread follows one point through the frames.
#pragma once

#include "backend/sample_blend.hpp"
#include "backend/weight_step.hpp"
#include "cuda/kernels/fit_view.cuh"

namespace bw::cuda {

BW_DEVICE void run(const GatherPaths& task, size_t item) {
    const FitView& fit = task.fit;
    const size_t point = item % fit.points, frame = task.run.first + item / fit.points;
    const size_t rows = fit.points * fit.channels;
    const Vec3f* positions = positions_of(task.run, item / fit.points);
    const auto placed = [&](uint32_t vertex) { return (positions[vertex] - task.origins[frame]) * task.scale; };

    set_entry(fit.paths.get(), rows, point * fit.channels, frame, placed(task.vertices[point]));
    if (fit.channels == 1) return;
    const Triangle stencil = task.stencils[point];
    const Vec3f corner = placed(stencil.a);
    set_entry(fit.paths.get(), rows, 2 * point + 1, frame,
              normalized(cross(placed(stencil.b) - corner, placed(stencil.c) - corner)));
}

BW_DEVICE void run(const SingleErrors& task, size_t item) {
    const FitView& fit = task.fit;
    const Trial trial = task.trials[item];
    const Vec3f rest = rest_of(fit, trial.point);
    float sum = 0;
    for (size_t frame = 0; frame < fit.frames; ++frame)
        sum += squared(pose_of(fit, trial.bone, frame) * rest - target_of(fit, trial.point, frame));
    task.errors[item] = sum / float(fit.frames);
}

/// Sums weights by bone, as `WeightTally` does, but without a place for every bone.
struct ShortTally {
    /// Three times the most candidates. Beyond that the lightest bones are dropped, which would hardly have been
    /// chosen.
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

    BW_DEVICE void add(const Influence* slots, size_t width, float factor) {
        for (size_t k = 0; k < width; ++k)
            if (slots[k].weight * factor > 0) add(slots[k].bone, slots[k].weight * factor);
    }
};

BW_DEVICE void run(const Upsample& task, size_t point) {
    const uint32_t region = task.regions[point];
    const List around = list_of(task.sample_neighbours, region);
    const SampleBlend blend = blend_at(task.rest[point], task.sample_rest.get(), region, around.items, around.count);
    ShortTally tally;
    Vec3f offset = Vec3f::zero();
    for (int k = 0; k < blended_samples; ++k) {
        tally.add(influences_of(task.sample_skin, blend.samples[k]), task.sample_skin.width, blend.weights[k]);
        offset += task.sample_offsets[blend.samples[k]] * blend.weights[k];
    }
    task.offsets[point] = offset;

    sort_by_weight(tally.sums, tally.count);
    const size_t kept = tally.count < task.skin_width ? tally.count : task.skin_width;
    normalize(tally.sums, kept);
    for (size_t k = 0; k < task.skin_width; ++k)
        task.skin[point * task.skin_width + k] = k < kept ? tally.sums[k] : Influence{};
}

BW_DEVICE Candidates candidates_of(const WeightTask& task, uint32_t point) {
    const FitView& fit = task.fit;
    List neighbours = list_of(fit.neighbours, point);
    if (neighbours.count == 0) neighbours = {&point, 1};
    const float per_neighbour = 1 / float(neighbours.count);
    ShortTally tally;
    for (uint32_t i = 0; i < neighbours.count; ++i)
        tally.add(influences_of(fit, neighbours.items[i]), fit.skin_width, per_neighbour);
    sort_by_weight(tally.sums, tally.count);

    const Influence* own = influences_of(fit, point);
    const List trials = list_of(task.trial_bones, own[0].bone);
    return choose_candidates(
        {own, fit.skin_width, tally.sums, tally.count, trials.items, trials.count, task.first_trial},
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
    const FitView& fit = task.fit;
    const Vec3f rest = rest_of(fit, point), target = target_of(fit, point, frame);
    Vec3f gaps[N];
    BW_UNROLL
    for (int c = 0; c < N; ++c) gaps[c] = pose_of(fit, candidates.bones[c], frame) * rest - target;
    if (task.tail_weight > 0) reweight_tail(candidates.weights, task.tail_weight, 0, gaps);
    add_products(gaps, sums);
    if (task.normal_length == 0) return;

    const Vec3f normal = fit.rest_normals[point] * task.normal_length;
    const Vec3f target_normal = target_normal_of(fit, point, frame) * task.normal_length;
    BW_UNROLL
    for (int c = 0; c < N; ++c) gaps[c] = pose_of(fit, candidates.bones[c], frame).linear * normal - target_normal;
    add_products(gaps, sums);
}

template <int N>
BW_DEVICE SimplexProblem<float, N> problem_of(const WeightTask& task, size_t point, const Candidates& candidates) {
    // Frames are summed in groups, or rounding over a long clip would hide the difference between similar bones.
    constexpr size_t frames_per_sum = 32;
    const size_t frames = task.fit.frames;
    const float per_frame = 1 / float(frames);
    SimplexProblem<float, N> problem{};
    for (size_t first = 0; first < frames; first += frames_per_sum) {
        float sums[N][N] = {};
        for (size_t frame = first; frame < first + frames_per_sum && frame < frames; ++frame)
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
    const FitView& fit = task.fit;
    const auto width = size_t(task.limits.influences);
    if (is_locked(fit, point)) {
        for (size_t k = 0; k < width && task.skin; ++k)
            task.skin[point * width + k] = k < fit.skin_width ? influences_of(fit, point)[k] : Influence{};
        return;
    }

    const Candidates candidates = candidates_of(task, uint32_t(point));
    SimplexProblem<float, N> problem = problem_of<N>(task, point, candidates);

    // The solver's code is large, so one loop runs both the solve with all candidates and those without each own bone.
    float weights[N], error = 0;
    for (int without = -1; without < (task.losses ? candidates.own : 0); ++without) {
        for (int i = 0; i < N; ++i) problem.usable[i] = i < candidates.count && i != without ? 1.0F : 0.0F;
        const SimplexSolution<float, N> solution = solve_simplex(problem, task.limits);
        for (int i = 0; i < N; ++i) weights[i] = solution.weights[i];
        if (without < 0) error = solution.error;
        else task.losses[point * fit.skin_width + size_t(without)] = solution.error - error;
    }
    if (task.skin) write_weights(candidates, weights, task.rounding, &task.skin[point * width], width);
}

BW_DEVICE void run(const SolveRest& task, size_t point) {
    const FitView& fit = task.fit;
    const Vec3f rest = rest_of(fit, point);
    ResidualSums<float> sums;
    for (size_t frame = 0; frame < fit.frames; ++frame) {
        const Affine<float> pose = linear_blend(fit, point, frame);
        sums.add(pose.linear, target_of(fit, point, frame) - pose * rest);
    }
    const Residual residual = mean_of(sums, fit.frames);
    task.gaps[point] = residual.error;
    task.gaps[fit.points + point] = residual.worst;
    if (!task.offsets) return;

    const List neighbours = list_of(fit.neighbours, point);
    task.offsets[point] = is_locked(fit, point)
                              ? fit.offsets[point]
                              : best_offset(fit.offsets.get(), point, neighbours.items, neighbours.count, residual,
                                            task.spacing[point], task.rest_stiffness);
}

} // namespace bw::cuda
