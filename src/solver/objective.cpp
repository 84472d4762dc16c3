#include "solver/objective.hpp"

#include <algorithm>

#include "backend/objective.hpp"

namespace bw {
namespace {

// These two are in multiples of the current error.
constexpr float usual_smoothness = 0.3F; // without it the surface becomes bumpy
constexpr float rest_stiffness = 3;      // without it the bind mesh crumples

/// A gap as large as a point's usual worst counts this much more than a small one.
constexpr float tail_at_usual_worst = 0.4F;
/// And one as large as a limit.
constexpr float tail_at_limit = 10;
constexpr float most_weight_cap = 100;

/// How much more the normals count where they were to be solved, but the rest pose is kept.
constexpr float kept_normals = 6;

/// In multiples of the current error. Detail keys are there for the lighting as much as for the gaps.
constexpr float normals_in_shapes = 12;
/// In the same unit. With none, the bones let still parts drift, and the keys must hold those in place.
constexpr float least_gain_of_shapes = 0.6F;

float normal_scale(const Objective& objective, float error) {
    return error * (objective.normals.solves_rest_normals && !objective.solves_rest ? kept_normals : 1);
}

} // namespace

void Objective::set_terms(PoseStep& step, float error) const {
    step.normal_weight = normals.in_poses * normal_scale(*this, error);
    step.tail_weight = tail_weight;
}

void Objective::set_terms(WeightStep& step, float error) const {
    step.smoothness = usual_smoothness * smoothness * error;
    step.normal_weight = normals.in_weights * normal_scale(*this, error);
    step.tail_weight = tail_weight;
    step.solve_rest = solves_rest;
    step.rest_stiffness = rest_stiffness * error;
}

void Objective::set_terms(ShapeStep& step, float error) const {
    step.normal_weight = normals_in_shapes * error;
    step.moves_normals = solves_rest;
    step.least_gain = least_gain_of_shapes * error;
}

void Objective::add_tail(float usual_worst) {
    tail_weight = std::max(tail_at_usual_worst / (usual_worst * usual_worst), ratio(tail_at_limit, limit * limit));
}

std::vector<float> Objective::weight_caps(std::span<const float> worst) const {
    // With caps that only just cover the worst points, their gaps oscillate by about a tenth. That gains a little on
    // average, but not where a limit is to be met.
    const float margin = limit > 0 ? 1.7F : 1;
    std::vector<float> caps;
    for (const float squared_gap : worst)
        caps.push_back(capped_gap_weight(squared_gap, most_weight_cap, margin * tail_weight));
    return caps;
}

bool needs_tail(float worst, float tail_weight) {
    constexpr float least_ratio = 3;
    return !(tail_ratio(worst, tail_weight) < least_ratio);
}

void apply_importance(Surface& surface, std::span<const float> importance) {
    const float most = std::ranges::max(importance);
    const auto relative = [&](size_t vertex) { return std::max(least_importance, importance[vertex] / most); };
    double sum = 0;
    for (size_t vertex = 0; vertex < importance.size(); ++vertex) sum += relative(vertex);
    std::ranges::fill(surface.importance, 0.0F);
    for (size_t vertex = 0; vertex < importance.size(); ++vertex)
        surface.importance[surface.point_of_vertex[vertex]] +=
            relative(vertex) * float(double(importance.size()) / sum);
    surface.has_importance = true;
}

} // namespace bw
