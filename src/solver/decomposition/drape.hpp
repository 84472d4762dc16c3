// Relaxes a garment's sample as rigidly as possible (Sorkine and Alexa 2007), and lets it settle under gravity by the
// same local and global steps (Bouaziz et al. 2014).
#pragma once

#include "solver/decomposition/attachment.hpp"

namespace bw {

/// The rotation that best takes a region's edges in one shape to those in another. It is the identity where they do
/// not say.
Mat3<float> rotation_between(std::span<const Vec3f> from, std::span<const Vec3f> to, size_t region,
                             const Lists& neighbours);

/// A capsule that moves from the pose of the first shape to the rest pose.
struct Obstacle {
    Capsule from, to;
};

struct Drape {
    const Attachment& attachment;
    std::vector<Vec3f> edges;   ///< at ease, for each item of the neighbours; each region's may be turned in any way
    std::vector<Vec3f> held_at; ///< where the held regions belong
    Vec3d up;
};

/// The shape near this one whose edges are nearest to those at ease.
std::vector<Vec3f> relaxed(const Drape& drape, std::vector<Vec3f> shape, Threads& threads);

/// The shape in which the cloth comes to hang, as the obstacles move to the rest pose. `floor` is a height, and
/// `gravity` is from 0 to 1.
std::vector<Vec3f> settled(const Drape& drape, std::vector<Vec3f> shape, std::span<const Obstacle> obstacles,
                           double floor, double gravity, Threads& threads);

} // namespace bw
