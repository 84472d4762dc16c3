#pragma once

#include "geometry/deformer.hpp"
#include "geometry/welded_mesh.hpp"

namespace bw {

/// A body's bones in one pose, for linear blend or dual quaternion skinning. Its matrices give positions relative to
/// `origin()`, so that floats stay precise.
class Skinner {
public:
    Skinner(const WeldedMesh& body, const ModelPose& pose, Skinning skinning);

    [[nodiscard]] const Vec3d& origin() const { return origin_; }

    /// From the point's mesh into the pose.
    [[nodiscard]] Affine<float> operator[](size_t point) const { return blend((*skin_)[point]); }

    /// All the body's points, from their meshes into the pose.
    [[nodiscard]] std::vector<Vec3f> applied_to(std::vector<Vec3f> points) const {
        for (size_t point = 0; point < points.size(); ++point) points[point] = (*this)[point] * points[point];
        return points;
    }

    /// With these bones alone, numbered as they stand here. Only `blend` can be used on it.
    [[nodiscard]] Skinner only(std::span<const uint32_t> bones) const;

    /// The heaviest slot comes first.
    [[nodiscard]] Affine<float> blend(std::span<const Influence> slots) const {
        Affine<float> sum = bones_[slots[0].bone] * slots[0].weight;
        for (size_t i = 1; i < slots.size() && slots[i].weight > 0; ++i)
            sum = sum + bones_[slots[i].bone] * slots[i].weight;
        return motions_.empty() ? sum : blended_motion(slots) * sum;
    }

private:
    /// A rigid motion: its rotation, and half its translation times that (Kavan et al. 2007).
    struct DualQuaternion {
        Quaternion<float> real, dual;
    };

    explicit Skinner(const Vec3d& origin) : skin_(nullptr), origin_(origin) {}

    [[nodiscard]] Affine<float> blended_motion(std::span<const Influence> slots) const;

    const Skin* skin_;
    Vec3d origin_;
    std::vector<Affine<float>> bones_;    ///< with dual quaternions, only each bone's stretch about its own head
    std::vector<DualQuaternion> motions_; ///< each bone's rigid motion; empty for linear blend skinning
};

} // namespace bw
