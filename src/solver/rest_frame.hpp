// A rest pose that is collapsed, as cloth is before it grows from a point, has no shape for bones to carry.
#pragma once

#include "backend/machine.hpp"
#include "model/problem.hpp"
#include "solver/motion.hpp"

namespace bw {

struct RestComparison {
    /// How much of the mesh is collapsed, against its usual size. 0.1 is a tenth of it at less than half that size, or
    /// a hundredth with next to no area.
    float collapsed;
    float collapsed_in_best;
    uint32_t best; ///< the frame whose triangles are closest to their usual areas
};

/// Compares `rest` with some of the `candidates`, which are frames in rising order, on some of the triangles.
RestComparison compare_with_frames(std::span<const Vec3f> rest, const Lists& faces, const Frames& frames,
                                   std::span<const uint32_t> candidates, Threads& threads);

/// For bones that scale, when no one frame shows every shell. Each shell that is collapsed in `rest` is put as it is on
/// the motion's frame where it is largest. Returns how many were.
size_t enlarge_collapsed_shells(std::span<Vec3f> rest, const Lists& faces, Motion motion, const Machine& machine);

} // namespace bw
