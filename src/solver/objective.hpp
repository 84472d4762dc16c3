// What a fit minimises. For each point and frame that is
//
//   importance * (gap^2 + tail_weight * gap^6 / 3 + normal_weight * (difference of the unit normals)^2)
//
// and for each point, how far its weights and its rest offset are from its neighbours'. backend/objective.hpp has the
// arithmetic of the tail.
#pragma once

#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "geometry/welding.hpp"

namespace bw {

/// How much the normals count, in multiples of the current error.
struct NormalTerms {
    float in_poses;
    float in_weights;
    bool solves_rest_normals; ///< with a solved rest pose; with a kept one, the two terms are raised instead
};

/// The sizes of the terms. Each regulariser is a multiple of the current error, so it has no unit, and never stands in
/// the way of an exact fit.
struct Objective {
    float smoothness; ///< the user's option
    NormalTerms normals;
    bool solves_rest = false;
    float tail_weight = 0; ///< zero until `add_tail`
    float limit = 0;       ///< a squared gap to stay below; zero for none

    void set_terms(PoseStep& step, float error) const;
    void set_terms(WeightStep& step, float error) const;
    void set_terms(ShapeStep& step, float error) const;

    /// From now on large gaps count for more. `usual_worst` is the mean of the points' worst squared gaps.
    void add_tail(float usual_worst);

    /// For each point, the most times that it may count in the pose step, from its worst squared gap.
    [[nodiscard]] std::vector<float> weight_caps(std::span<const float> worst) const;
};

/// Whether the tail matters to a point with this worst squared gap.
bool needs_tail(float worst, float tail_weight);

/// The tail's weight in Engine Budget, whose squared gaps are in multiples of each vertex's worst.
constexpr float relative_tail_weight = 4;

/// The least importance, relative to the most important vertex. With less, a bone on such vertices alone would be lost
/// in the rounding.
constexpr float least_importance = 1e-3F;

/// Makes each vertex count for its importance. They count for one on average.
void apply_importance(Surface& surface, std::span<const float> importance);

} // namespace bw
