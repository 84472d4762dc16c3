// Pinned points, which must follow their bones exactly.
#pragma once

#include "solver/decomposition/samples.hpp"

namespace bw {

/// The points that the motion's given bones carry alone, such as a waistband.
struct Pins {
    std::vector<uint32_t> points; ///< rising
    Skin skin;                    ///< of those
};

/// Linear blend skinning: the matrix that a point with these weights has on a frame.
inline Affine<float> blend(std::span<const Influence> influences, const Poses& poses, size_t frame) {
    Affine<float> sum = Affine<float>::zero();
    for (const auto [bone, weight] : influences) sum = sum + poses[bone][frame] * weight;
    return sum;
}

/// Flags the points that have one of these vertices.
std::vector<uint8_t> points_with(std::span<const uint32_t> vertices, const Surface& surface);

/// With no rig to follow, pinned points get bones of their own: as few as carry them exactly, and at most half of the
/// options'. Those become the motion's given bones.
Pins pin_to_own_bones(std::span<const uint8_t> pinned, Motion& motion, const Surface& surface,
                      const SolveOptions& options, const Machine& machine, const Progress& progress);

/// Makes these points count for little in the samples, since they need no new bones.
void lower_pinned_importance(const Pins& pins, Samples& samples);

} // namespace bw
