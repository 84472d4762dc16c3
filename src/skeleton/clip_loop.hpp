// Whether a character's clip is a loop.
#pragma once

#include <optional>

#include "model/model.hpp"

namespace bw {

struct ClipLoop {
    double start;  ///< the time of its first keyframes: Blender's clips start at frame 1
    double period; ///< a frame longer than its keyframes last, if it lacks the one that repeats the first
    /// The root motion of one period, as a translation and a rotation about `up`. The identity for a loop on the spot,
    /// however inexact: a game just plays that again.
    Affine<double> travel;
};

/// The bones by which a character's clips are judged to loop.
struct LoopBones {
    uint32_t anchor; ///< whose travel is the root motion
    Vec3d up;
    std::vector<uint8_t> ignored;   ///< flags of the nodes that do not count, such as those that a driver moves
    std::vector<uint32_t> compared; ///< the others that carry the skin
};

LoopBones loop_bones(const Model& model, uint32_t anchor, const Vec3d& up, std::vector<uint8_t> ignored);

/// Empty unless the character ends the clip in about the pose in which it began, wherever it has gone, or one frame
/// before that pose. Hand-made loops are seldom exact.
std::optional<ClipLoop> loop_of(const Model& model, const Clip& clip, const LoopBones& bones);

} // namespace bw
