#include "solver/decomposition/worst_points.hpp"

#include <numeric>
#include <utility>

#include "solver/decomposition/outliers.hpp"

namespace bw {
namespace {

// These three are multiples of the usual worst squared gap. Above the first, a point's weights are solved again. Above
// the second the solve goes on, with the points above the third in its sample.
constexpr float worth_refitting = 1.3F, far_out = 9, worth_sampling = 2;

constexpr int most_outlier_passes = 4;
constexpr int further_rounds = 3; // in each pass

/// Solves the weights and offsets of the points above `threshold` again, among all bones and in several steps. Each
/// point keeps its best.
void refit_points(Solution& solution, float threshold, WeightStep step, const SolverContext& context) {
    constexpr int most_steps = 12;
    constexpr float least_gain = 0.97F; // of a point's squared gap in one step, for another to follow
    const size_t bones = solution.poses.bones();
    const std::vector<uint32_t> chosen =
        points_above(solution.gaps.worst, threshold, std::min(context.batches.refitted, most_tried_points(bones)));
    if (chosen.empty()) return;
    const Points points = points_of(chosen, context.samples.surface, context.motion, context.machine.threads);
    const std::unique_ptr<Fit> fit = context.machine.backend.load(points, context.motion.frames, context.motion.space);
    set_solution(*fit, solution.points, solution.poses, chosen);
    if (solution.amounts.keys > 0) fit->solve_shapes({solution.amounts});
    if (!context.options.makes_chains()) try_every_bone(*fit, first_indices(chosen.size()), bones);

    std::vector<uint8_t> settled(chosen.size());
    const float tail_weight = std::exchange(step.tail_weight, 0); // as in `solve_from_blend`
    for (int done = 0; done < most_steps && std::ranges::count(settled, 0) > 0; ++done) {
        const std::vector<Vec3f> offsets = fit->offsets(); // the step's gaps are from before it moves them
        const PointGaps& gaps = fit->solve_weights(step);
        for (size_t i = 0; i < chosen.size(); ++i) {
            const uint32_t point = chosen[i];
            const float before = solution.gaps.worst[point];
            settled[i] = uint8_t(done >= 3 && (before <= threshold || gaps.worst[i] > least_gain * before));
            if (gaps.worst[i] >= before) continue;
            solution.gaps.worst[point] = gaps.worst[i];
            solution.gaps.error[point] = gaps.error[i];
            std::ranges::copy(fit->skin()[i], solution.points.skin[point].begin());
            if (step.solve_rest) solution.points.offsets[point] = offsets[i];
        }
        fit->set_locked(settled);
        step.tail_weight = tail_weight;
        step.first_trial += 4;
    }
}

/// The final weights, with the points that stand out, or are above `limit`, solved again.
Solution final_weights_and_refit(Alternation& alternation, float limit, const SolverContext& context,
                                 const Progress& progress) {
    constexpr float still_exact = 64; // times the squared rounding, which several bones and their blend each add to
    const float exact_error = context.motion.exact_error;
    Solution solution = final_weights(alternation, context, progress);
    const float threshold = std::min(limit, worth_refitting * usual_worst(solution.gaps.worst, exact_error));
    refit_points(solution, threshold, alternation.weight_step(true), context);
    solution.exact = std::ranges::max(solution.gaps.worst) <= still_exact * exact_error;
    return solution;
}

/// The sample with the points whose `worst` is above `threshold` in it. The further above, the more they count.
Sample with_worst_points(const Sample& before, std::span<const float> worst, float threshold, float most_emphasis,
                         const SolverContext& context) {
    constexpr uint32_t most_in_a_region = 4; // enough to show how they rotate
    const Surface& surface = context.samples.surface;
    std::vector<uint32_t> added, taken(before.size());
    const size_t room = context.schedule.fine_points / 8 + 64;
    for (const uint32_t point : points_above(worst, threshold, surface.size())) {
        const uint32_t region = before.region_of_point[point];
        if (before.points[region] != point && added.size() < room && ++taken[region] <= most_in_a_region)
            added.push_back(point);
    }

    Sample sample = with_points(before, added, surface, context.machine.threads);
    const float half_a_region = std::max(1.0F, 0.5F * float(surface.size()) / float(before.size()));
    for (size_t region = 0; region < sample.size(); ++region) {
        const float excess = worst[sample.points[region]] / threshold;
        sample.importance[region] *=
            (region < before.size() ? 1 : half_a_region) * std::clamp(excess * excess, 1.0F, most_emphasis);
    }
    return sample;
}

/// Moves the fit to another sample, where it begins as the solution.
void resume(LevelFit& fit, Sample sample, const Solution& solution, const SolverContext& context) {
    fit.level.reset();
    fit.level = std::make_unique<Level>(std::move(sample), context.samples.surface, context.motion,
                                        first_indices(context.motion.frames.size()), context.machine);
    set_solution(*fit.level->fit, solution.points, solution.poses, fit.level->sample.points);
    fit.level->apply_locks();
    fit.alternation.move_to(*fit.level);
    fit.alternation.set_bones(solution.poses.bones());
}

/// Does that with the solution's outliers in the sample. Returns false, and does nothing, unless its worst squared gap
/// is above `least_ratio` times the usual.
bool resume_with_outliers(LevelFit& fit, const Solution& solution, float least_ratio, const SolverContext& context) {
    constexpr float most_emphasis = 3; // more drags the bones away from the other points
    const std::vector<float> worst = discounted(solution.gaps.worst, context.samples.surface.importance);
    const float usual = usual_worst(worst, context.motion.exact_error);
    if (std::ranges::max(worst) <= least_ratio * usual) return false;
    resume(fit, with_worst_points(fit.level->sample, worst, worth_sampling * usual, most_emphasis, context), solution,
           context);
    return true;
}

/// By this, a worst gap that is a tenth smaller is worth an RMS gap that is about a twentieth larger.
double cost(const Solution& solution, const Surface& surface) {
    const double error =
        std::inner_product(surface.importance.begin(), surface.importance.end(), solution.gaps.error.begin(), 0.0);
    return std::ranges::max(discounted(solution.gaps.worst, surface.importance)) * error * error;
}

} // namespace

Solution solve_with_outliers(LevelFit& fit, size_t bones, const SolverContext& context, const Progress& progress) {
    const Surface& surface = context.samples.surface;
    Solution best = final_weights_and_refit(fit.alternation, INFINITY, context, progress.part(0, 0.8));
    std::optional<Solution> worse; // than the best: bones that were just moved may need a second pass to pay
    for (int pass = 0; pass < most_outlier_passes && !best.exact; ++pass) {
        const Progress part = progress.part(1 - 0.2 * std::pow(0.5, pass), 1 - 0.1 * std::pow(0.5, pass));
        const bool second_try = worse.has_value();
        if (!resume_with_outliers(fit, worse ? *worse : best, second_try ? 0 : far_out, context)) break;
        worse.reset();
        solve_fine(fit.alternation, bones, further_rounds, part.part(0, 0.5));
        Solution tried = final_weights_and_refit(fit.alternation, INFINITY, context, part.part(0.5, 1));
        if (cost(tried, surface) < cost(best, surface)) best = std::move(tried);
        else if (second_try) break;
        else worse = std::move(tried);
    }
    return best;
}

Solution solve_towards_limit(LevelFit& fit, const Solution& from, float limit, size_t bones,
                             const SolverContext& context, const Progress& progress) {
    // The gaps that are a little below the limit rise as the others fall.
    constexpr float near = 0.7F, very_near = 0.9F, most_emphasis = 8;
    resume(fit, with_worst_points(fit.level->sample, from.gaps.worst, near * limit, most_emphasis, context), from,
           context);
    fit.alternation.aim_below(limit);
    solve_fine(fit.alternation, bones, further_rounds, progress.part(0, 0.5));
    return final_weights_and_refit(fit.alternation, very_near * limit, context, progress.part(0.5, 1));
}

} // namespace bw
