// The shape keys to fit, and the poses to fit them on. Neither depends on the reference, so a host can be asked for its
// own reference in these poses.
#pragma once

#include "core/message.hpp"
#include "geometry/welded_mesh.hpp"
#include "model/problem.hpp"
#include "solver/correctives/options.hpp"

namespace bw {

/// The angle at which a shape key is fully on. Those of one joint and one side of one axis form a series; in a list
/// they stand together, from rest outwards.
struct ShapeKeyAngle {
    uint32_t joint;
    uint32_t axis;
    double angle;
    double reach; ///< the widest that the clips bend this way, without its sign

    [[nodiscard]] bool in_series_with(const ShapeKeyAngle& other) const {
        return joint == other.joint && axis == other.axis && (angle < 0) == (other.angle < 0);
    }
};

/// Each shape key rises from the one before it and falls to the one after. The last of a series holds, and then fades.
std::vector<ShapeKeyDriver> ramps_of(std::span<const ShapeKeyAngle> shape_keys);

struct TrainingSet {
    ModelPose bound;
    std::vector<DriverJoint> joints; ///< those that the clips bend
    std::vector<ShapeKeyAngle> shape_keys;
    std::vector<ClipInfo> clips;

    /// Every frame of the clips; then the mixed poses; then for each shape key, a pose with only its joint rotated.
    std::vector<ModelPose> poses;
    size_t frames = 0;
    std::vector<uint32_t> shared; ///< the frames and mixed poses that all shape keys are fitted on

    [[nodiscard]] ModelPose single_joint_pose(const Model& character, const ShapeKeyAngle& shape_key) const;
    /// Its place in `poses`.
    [[nodiscard]] uint32_t pose_of(size_t shape_key) const {
        return uint32_t(poses.size() - shape_keys.size() + shape_key);
    }
};

/// A character with no clips gets a range of motion, and a note of that.
TrainingSet make_training_set(const WeldedMesh& body, const CorrectOptions& options, Notes& notes);

} // namespace bw
