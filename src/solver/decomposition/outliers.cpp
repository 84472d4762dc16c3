#include "solver/decomposition/outliers.hpp"

#include "core/statistics.hpp"
#include "solver/decomposition/add_remove_bones.hpp"

namespace bw {
namespace {

/// Solves the weights of the points whose errors are far above `usual_error` again, among all bones.
void reweight_outliers(Alternation& alternation, WeightStep step, float usual_error) {
    constexpr float far_above = 25;
    const Level& level = alternation.level();
    std::vector<uint32_t> points =
        points_above(alternation.gaps().error, far_above * std::max(usual_error, level.exact_error),
                     most_tried_points(alternation.bones()));
    std::erase_if(points, [&](uint32_t point) { return level.is_locked(point); });
    if (points.empty()) return;

    std::vector<uint8_t> others(level.size(), 1);
    for (const uint32_t point : points) others[point] = 0;
    try_every_bone(*level.fit, points, alternation.bones());
    level.fit->set_locked(std::move(others));
    step.solve_rest = false;
    alternation.solve_weights(step);
    level.fit->set_locked(level.locked);
}

bool lacks_a_bone(const Alternation& alternation, float usual) {
    constexpr float least_ratio = 36; // to the usual worst squared gap: further rounds alone close a smaller one
    const Level& level = alternation.level();
    std::vector<float> worst = discounted(alternation.gaps().worst, level.sample.importance);
    for (size_t point = 0; point < level.size(); ++point)
        if (level.is_locked(point)) worst[point] = 0;
    return std::ranges::max(worst) > least_ratio * usual;
}

} // namespace

float nearly_worst(std::span<const float> worst) {
    constexpr size_t enough = 8192;
    std::vector<float> some;
    for (const uint32_t point : scattered(worst.size(), enough)) some.push_back(worst[point]);
    return float(percentile(some, 99));
}

float usual_worst(std::span<const float> worst, float exact_error) {
    return std::max(nearly_worst(worst), 4 * exact_error);
}

std::vector<float> discounted(std::vector<float> worst, std::span<const float> importance) {
    for (size_t point = 0; point < worst.size(); ++point) worst[point] *= std::min(1.0F, importance[point]);
    return worst;
}

std::vector<uint32_t> points_above(std::span<const float> values, float threshold, size_t most) {
    std::vector<uint32_t> points;
    for (uint32_t point = 0; point < values.size(); ++point)
        if (values[point] > threshold) points.push_back(point);
    std::ranges::stable_sort(points, std::greater(), [&](uint32_t point) { return values[point]; });
    points.resize(std::min(points.size(), most));
    return points;
}

void try_every_bone(Fit& fit, std::span<const uint32_t> points, size_t bones) {
    constexpr float on_trial = 1e-6F; // a weight that makes a bone a candidate, and moves nothing
    const std::vector<float> errors = fit.single_errors(points, every_bone(points.size(), bones));
    const Skin& own = fit.skin();
    Skin wider(own.size(), size_t(candidate_count(int(own.width))));
    for (size_t point = 0; point < own.size(); ++point) std::ranges::copy(own[point], wider[point].begin());
    for (size_t i = 0; i < points.size(); ++i) {
        const std::span<Influence> slots = wider[points[i]];
        auto spare = std::ranges::find(slots, 0.0F, &Influence::weight);
        for (const uint32_t bone : ranked(bones, [&](uint32_t b) { return errors[i * bones + b]; }))
            if (spare != slots.end() && std::ranges::find(slots.begin(), spare, bone, &Influence::bone) == spare)
                *spare++ = {bone, on_trial};
    }
    fit.set_skin(std::move(wider));
}

void weight_new_points(Alternation& alternation, size_t bones, const Progress& progress) {
    constexpr int most_relocations = 3;
    const float error_before = alternation.error();
    const float usual = usual_worst(alternation.gaps().worst, alternation.level().exact_error);
    const WeightStep step = alternation.weight_step(false);
    alternation.solve_weights(step);
    if (alternation.has_chains()) return;
    reweight_outliers(alternation, step, error_before);
    reuse_idle_bones(alternation, bones);
    for (int i = 0; i < most_relocations && lacks_a_bone(alternation, usual); ++i)
        if (!relocate_bones(alternation, bones, progress)) break;
    if (alternation.exact()) prune_needless_bones(alternation);
}

} // namespace bw
