#include "solver/decomposition/final_weights.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "geometry/edge_stretch.hpp"

namespace bw {

void solve_from_blend(Fit& fit, WeightStep step) {

    const float tail_weight = std::exchange(step.tail_weight, 0);
    std::vector<uint8_t> settled;
    for (const float worst : fit.solve_weights(step).worst) settled.push_back(uint8_t(!needs_tail(worst, tail_weight)));
    if (std::ranges::count(settled, 0) == 0) return;
    step.tail_weight = tail_weight;
    step.first_trial += 4;
    step.solve_rest = false;
    fit.set_locked(std::move(settled));
    fit.solve_weights(step);
}

PointSkin final_round(Alternation& alternation, const Surface& surface, const Motion& motion, Threads& threads) {
    Fit& fit = *alternation.level().fit;
    std::vector<Vec3f> offsets = fit.offsets();
    limit_stretch(surface, motion.rest, offsets, threads);
    fit.set_offsets(offsets);
    WeightStep step = alternation.weight_step(true);
    step.solve_rest = false;
    alternation.solve_weights(step);
    alternation.weight_worst_gaps();
    alternation.solve_poses(false);
    return {fit.skin(), std::move(offsets)};
}

PointSkin skin_surface(const Alternation& alternation, const Surface& surface, Motion& motion, size_t batch_points,
                       const Machine& machine, const Progress& progress) {
    const WeightStep step = alternation.weight_step(true);
    const Poses poses = alternation.level().fit->poses();
    PointSkin result{Skin(surface.size(), size_t(step.influences)), std::vector<Vec3f>(surface.size())};
    const auto solve_batch = [&](size_t begin, size_t end) {
        const Points points = points_of(begin, end, surface, motion, machine.threads);
        std::vector<uint32_t> numbers(points.size());
        std::iota(numbers.begin(), numbers.end(), uint32_t(begin));

        const std::unique_ptr<Fit> fit = machine.backend.load(points, motion.frames, motion.space);
        fit->set_poses(poses);
        upsample(alternation.level(), alternation.bones(), numbers, points.rest, *fit, machine.threads);
        solve_from_blend(*fit, step);
        std::ranges::copy(fit->skin().slots, result.skin[begin].begin());
        std::ranges::copy(fit->offsets(), &result.offsets[begin]);
    };

    // Small batches stay in one core's cache, and leave nothing serial. Each must still outweigh its copy of the poses.
    const bool in_parallel =
        machine.backend.fits_side_by_side() && !motion.frames.streamed() && 16 * poses.bones() <= small_batch_points;
    const size_t batch = in_parallel ? std::min(small_batch_points, batch_points) : batch_points;
    const size_t at_once = in_parallel ? 128 * batch : batch;
    for (size_t first = 0; first < surface.size(); first += at_once) {
        progress.report(double(first) / double(surface.size()));
        machine.threads.tiles(std::min(at_once, surface.size() - first), batch,
                              [&](size_t begin, size_t end, unsigned) { solve_batch(first + begin, first + end); });
    }
    if (step.solve_rest) limit_stretch(surface, motion.rest, result.offsets, machine.threads);
    return result;
}

} // namespace bw
