// The last stage, which gives every point of the surface its weights as the engine will store them.
#pragma once

#include "solver/decomposition/alternation.hpp"
#include "solver/decomposition/upsampling.hpp"

namespace bw {

/// Solves weights whose warm start is a blend of other points'. The blend's gaps say nothing of where the worst will
/// be. So the first step is plain least squares, and only the points whose gaps then stand out get a second, with the
/// objective's tail.
void solve_from_blend(Fit& fit, WeightStep step);

/// The last round on a level that has every point: the rest pose is settled, then the weights, then the poses.
PointSkin final_round(Alternation& alternation, const Surface& surface, const Motion& motion, Threads& threads);

/// One weights step for every point, from a blend of the samples around it. The poses stay.
PointSkin skin_surface(const Alternation& alternation, const Surface& surface, Motion& motion, size_t batch_points,
                       const Machine& machine, const Progress& progress);

} // namespace bw
