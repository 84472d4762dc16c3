// A hard-surface model has thousands of shells, such as plates and bolts, on a few parts that move.
#pragma once

#include "geometry/shells.hpp"
#include "geometry/welding.hpp"
#include "solver/motion.hpp"

namespace bw {

/// Joins the shells that keep their distances from each other on a few of the frames. Empty if more than `most` would
/// be left, or if they are mostly loose points.
std::optional<Shells> join_rigid_shells(const Shells& shells, size_t most, const Surface& surface,
                                        const Motion& motion);

} // namespace bw
