// The stage that gives every point of the surface its weights as the engine will store them.
#pragma once

#include "solver/decomposition/fine_solve.hpp"

namespace bw {

struct Solution {
    PointSkin points; ///< with no offsets if the rest pose was kept
    PointGaps gaps;   ///< of every point
    Poses poses;
    WeightStep step;    ///< that gave the points their weights
    bool exact = false; ///< whether every gap is about as small as the input's rounding
    DetailAmounts amounts;
};

/// Gives a fit those poses, and the weights and offsets that `solved` has for its points.
void set_solution(Fit& fit, const PointSkin& solved, const Poses& poses, std::span<const uint32_t> points);

/// Solves weights whose warm start is a blend of other points'. The blend's gaps say nothing of where the worst will
/// be. So the first step is plain least squares, and only the points whose gaps then stand out get a second, with the
/// objective's tail. Detail keys with these amounts take what they can of the gaps first.
const PointGaps& solve_from_blend(Fit& fit, WeightStep step, const DetailAmounts& amounts);

/// The solve can go on afterwards.
Solution final_weights(Alternation& alternation, const SolverContext& context, const Progress& progress);

} // namespace bw
