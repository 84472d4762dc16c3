#include "solver/decomposition/final_weights.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/large_array.hpp"
#include "geometry/edge_stretch.hpp"
#include "solver/decomposition/cpu_check.hpp"

namespace bw {
namespace {

/// The last round on a level that has every point: the rest pose is settled, then the weights, then the poses.
void final_round(Alternation& alternation, const SolverContext& context, Solution& solution) {
    Fit& fit = *alternation.level().fit;
    std::vector<Vec3f> offsets = fit.offsets();
    limit_stretch(context.samples.surface, context.motion.rest, offsets, context.machine.threads);
    fit.set_offsets(offsets);
    WeightStep step = alternation.weight_step(true);
    step.solve_rest = false;
    alternation.solve_weights(step);
    alternation.weight_worst_gaps();
    alternation.solve_poses(false);
    solution.points = {fit.skin(), std::move(offsets)};
    solution.poses = fit.poses();

    solution.gaps = measure_points(fit, step);
    fit.set_locked(alternation.level().locked);
}

/// One weights step for every point, from a blend of the samples around it. The poses stay.
void skin_surface(const Alternation& alternation, const SolverContext& context, Solution& solution,
                  const Progress& progress) {
    const Surface& surface = context.samples.surface;
    const Machine& machine = context.machine;
    Motion& motion = context.motion;
    const WeightStep step = alternation.weight_step(true);
    const Level& level = alternation.level();
    const SampleValues known = level.values(alternation.bones());
    solution.poses = level.fit->poses();
    solution.points = {Skin(0, size_t(step.influences)), large_array<Vec3f>(surface.size(), machine.threads)};
    solution.points.skin.slots = large_array<Influence>(surface.size() * size_t(step.influences), machine.threads);
    solution.gaps = {large_array<float>(surface.size(), machine.threads),
                     large_array<float>(surface.size(), machine.threads)};
    const auto solve_batch = [&](size_t begin, size_t end) {
        std::vector<uint32_t> numbers(end - begin);
        std::iota(numbers.begin(), numbers.end(), uint32_t(begin));
        const Points points = points_of(numbers, surface, motion, machine.threads);

        const std::unique_ptr<Fit> fit = machine.backend.load(points, motion.frames, motion.space);
        fit->set_poses(solution.poses);
        fit->upsample(known, std::span(level.sample.region_of_point).subspan(begin, end - begin));
        const PointGaps& gaps = solve_from_blend(*fit, step, alternation.amounts());
        std::ranges::copy(gaps.error, &solution.gaps.error[begin]);
        std::ranges::copy(gaps.worst, &solution.gaps.worst[begin]);
        std::ranges::copy(fit->skin().slots, solution.points.skin[begin].begin());
        std::ranges::copy(fit->offsets(), &solution.points.offsets[begin]);
    };

    // Small batches stay in one core's cache, and leave nothing serial. Each must still outweigh its copy of the poses.
    const bool in_parallel = machine.backend.fits_side_by_side() && !motion.frames.streamed() &&
                             16 * solution.poses.bones() <= small_batch_points;
    const size_t batch = in_parallel ? std::min(small_batch_points, context.batches.loaded) : context.batches.loaded;
    const size_t at_once = in_parallel ? 128 * batch : batch;
    for (size_t first = 0; first < surface.size(); first += at_once) {
        progress.report(double(first) / double(surface.size()));
        machine.threads.tiles(std::min(at_once, surface.size() - first), batch,
                              [&](size_t begin, size_t end, unsigned) { solve_batch(first + begin, first + end); });
    }
}

} // namespace

void set_solution(Fit& fit, const PointSkin& solved, const Poses& poses, std::span<const uint32_t> points) {
    const auto& [all_skin, all_offsets] = solved;
    Skin skin(points.size(), all_skin.width);
    std::vector<Vec3f> offsets(points.size());
    for (size_t i = 0; i < points.size(); ++i) {
        std::ranges::copy(all_skin[points[i]], skin[i].begin());
        if (!all_offsets.empty()) offsets[i] = all_offsets[points[i]];
    }
    fit.set_poses(poses);
    fit.set_skin(std::move(skin));
    fit.set_offsets(std::move(offsets));
}

const PointGaps& solve_from_blend(Fit& fit, WeightStep step, const DetailAmounts& amounts) {
    if (amounts.keys > 0) fit.solve_shapes({amounts});
    const float tail_weight = std::exchange(step.tail_weight, 0);
    const PointGaps& plain = fit.solve_weights(step);
    std::vector<uint8_t> settled;
    for (const float worst : plain.worst) settled.push_back(uint8_t(!needs_tail(worst, tail_weight)));
    if (std::ranges::count(settled, 0) == 0) return plain;
    step.tail_weight = tail_weight;
    step.first_trial += 4;
    step.solve_rest = false;
    fit.set_locked(std::move(settled));
    return fit.solve_weights(step);
}

Solution final_weights(Alternation& alternation, const SolverContext& context, const Progress& progress) {
    Solution solution;
    const Surface& surface = context.samples.surface;
    const bool is_whole = has_every_point(alternation.level(), surface);
    if (is_whole) final_round(alternation, context, solution);
    else skin_surface(alternation, context, solution, progress);
    if (!alternation.solves_rest()) solution.points.offsets.clear();
    solution.step = alternation.weight_step(true);
    solution.amounts = alternation.amounts();
    if (context.machine.reference != nullptr) check_on_cpu(solution, alternation, context);
    solution.step.trial_bones = nullptr;
    if (!is_whole && alternation.solves_rest())
        limit_stretch(surface, context.motion.rest, solution.points.offsets, context.machine.threads);
    return solution;
}

} // namespace bw
