// A character that a source hangs on, played in step with that source.
#pragma once

#include "core/backend.hpp"
#include "core/problem.hpp"
#include "rig/play.hpp"

namespace bw {

class RigMotion {
public:
    /// `problem` has a rig, and outlives this.
    explicit RigMotion(const Problem& problem);

    [[nodiscard]] const Model& model() const { return *problem_.rig->model; }
    [[nodiscard]] const ModelPose& rest() const { return rest_; }
    /// The rig's clip for each of the problem's.
    [[nodiscard]] const std::vector<uint32_t>& clips() const { return clips_; }
    /// The meshes that are the character's body.
    [[nodiscard]] const std::vector<uint32_t>& body() const { return body_; }
    /// Flags the nodes that are the heaviest bone somewhere on it, as a root or a control is not.
    [[nodiscard]] const std::vector<uint8_t>& deforming() const { return deforming_; }

    /// At one of the problem's frames; with `fps`, as if that were its clip's rate.
    [[nodiscard]] ModelPose at(size_t frame, std::optional<double> fps = {}) const;

    /// Takes a point that follows the node from the rest pose to `pose`.
    [[nodiscard]] Affine<double> carry(uint32_t node, const ModelPose& pose) const {
        return pose.world[node] * inverse(rest_.world[node]);
    }

    /// Some nodes as a solve's fixed bones.
    [[nodiscard]] Poses poses(std::span<const uint32_t> nodes, std::span<const uint32_t> keys,
                              const UnitSpace& space) const;

private:
    const Problem& problem_;
    ModelPose rest_;
    std::vector<uint32_t> clips_;
    std::vector<uint32_t> body_;
    std::vector<uint8_t> deforming_;
};

/// Some of the source's vertices on a few frames, as they are in the source.
struct Glimpse {
    std::vector<uint32_t> frames;
    std::vector<std::vector<Vec3d>> positions; ///< for each of those
    double size = 0;                           ///< the diagonal of their box on the first
};

/// The first frame is among them.
Glimpse take_glimpse(const Frames& frames);

/// Some of the body's vertices. They are the same ones in any pose.
struct BodyPoint {
    Vec3d position;
    uint32_t node; ///< its heaviest bone
};

std::vector<BodyPoint> body_points(const RigMotion& rig, const ModelPose& pose);

} // namespace bw
