// Points whose gaps stand far out from the others'. Each has either no candidate bone that moves as it does, or there
// is no such bone yet.
#pragma once

#include "solver/decomposition/alternation.hpp"

namespace bw {

/// The worst squared gap but for a few points. Those scatter widely from round to round, and say little of the bones.
float nearly_worst(std::span<const float> worst);

/// The same, but never so small that the input's rounding would stand out from it.
float usual_worst(std::span<const float> worst, float exact_error);

/// Worst squared gaps, made smaller for the points that count for little, such as pinned ones.
std::vector<float> discounted(std::vector<float> worst, std::span<const float> importance);

/// The points whose values are above `threshold`, the largest first, but at most `most`.
std::vector<uint32_t> points_above(std::span<const float> values, float threshold, size_t most);

/// Gives these points of the fit further candidates for its next weights step: the bones that would best carry each
/// alone. A step otherwise tries only the bones around a point, and those may be another shell's.
void try_every_bone(Fit& fit, std::span<const uint32_t> points, size_t bones);

/// The most points that may be given to `try_every_bone`.
inline size_t most_tried_points(size_t bones) { return (size_t(1) << 18) / bones; }

/// The first weights step on a level that has new points. Outliers among them choose from all bones, and if that is not
/// enough they get bones of their own: further ones up to `bones` in all, or else the least useful of the others.
void weight_new_points(Alternation& alternation, size_t bones, const Progress& progress);

} // namespace bw
