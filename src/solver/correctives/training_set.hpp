// The shape keys to fit, and the poses to fit them on. Neither depends on the reference, so a host can be asked for its
// own reference in these poses.
#pragma once

#include "core/message.hpp"
#include "geometry/welded_mesh.hpp"
#include "model/problem.hpp"
#include "solver/correctives/options.hpp"
#include "solver/correctives/validation_poses.hpp"

namespace bw {

/// No shape key is fully on beyond this.
constexpr double last_angle = 170 * degree;

/// The angle at which a shape key is fully on. Those of one joint and one side of one axis form a series; in a list
/// they stand together, from rest outwards.
struct ShapeKeyAngle {
    uint32_t joint;
    uint32_t axis;
    double angle;
    double reach;     ///< the widest that the clips bend this way, without its sign
    double onset = 0; ///< as the first of a series, it is off up to this fraction of its angle

    /// Its joint's angles when nothing else is bent.
    [[nodiscard]] SwingTwist alone() const {
        SwingTwist angles{};
        angles[axis] = angle;
        return angles;
    }

    [[nodiscard]] bool in_series_with(const ShapeKeyAngle& other) const {
        return joint == other.joint && axis == other.axis && (angle < 0) == (other.angle < 0);
    }
};

/// Each shape key rises from the one before it and falls to the one after. The last of a series holds, and then fades.
std::vector<ShapeKeyDriver> ramps_of(std::span<const ShapeKeyAngle> shape_keys);

/// Its poses are numbered: every frame of the clips; then the mixed poses; then for each shape key, a pose with only
/// its joint rotated; then the validation poses, which are not fitted on. Each is made when it is asked for, since
/// together they would grow with the square of the joints.
class TrainingSet {
public:
    /// Takes little memory, so that a job can be planned with it. A character with no clips gets a range of motion,
    /// and a note of that. With a paired `target`, the frames are that one's, and no other pose is fitted on.
    TrainingSet(const WeldedMesh& body, const CorrectOptions& options, const Problem* target, Notes& notes);

    /// Call before any of them is asked for.
    void draw_mixed_poses();

    [[nodiscard]] size_t frames() const { return moments_.size(); }
    [[nodiscard]] size_t mixed_poses() const { return shared.size() - fitted_frames; }
    /// Without the validation poses.
    [[nodiscard]] size_t size() const { return pose_of(has_single_joint_poses ? shape_keys.size() : 0); }
    /// The numbers of those.
    [[nodiscard]] std::vector<uint32_t> validation_poses() const;
    /// The number of a shape key's single-joint pose.
    [[nodiscard]] uint32_t pose_of(size_t shape_key) const { return uint32_t(frames() + mixed_poses() + shape_key); }

    /// Those of some shape keys whose single-joint poses are fitted on: all, or none.
    [[nodiscard]] std::span<const uint32_t> with_single_joint_poses(std::span<const uint32_t> some) const {
        return some.first(has_single_joint_poses ? some.size() : 0);
    }

    /// The furthest that the clips swing a joint, in radians.
    [[nodiscard]] double widest_swing(size_t joint) const;

    [[nodiscard]] ModelPose pose(size_t number) const;
    [[nodiscard]] ModelPose single_joint_pose(const ShapeKeyAngle& shape_key) const;
    /// Of each of its joints.
    [[nodiscard]] std::vector<SwingTwist> angles_in(const ModelPose& pose) const;

    ModelPose bound;
    std::vector<DriverJoint> joints; ///< those that the clips bend
    std::vector<ShapeKeyAngle> shape_keys;
    std::vector<ClipInfo> clips;

    /// Every frame, with the clips in the character's order. A fit takes them so, in whatever order they were named.
    std::vector<uint32_t> ordered_frames;
    /// The poses that all shape keys are fitted on: `fitted_frames` of those, and then the mixed poses.
    std::vector<uint32_t> shared;
    size_t fitted_frames = 0;
    bool has_single_joint_poses;

private:
    struct Moment {
        const Clip* clip;
        double seconds;
    };
    struct MixedPose {
        uint32_t frame;
        std::vector<Quaternion<double>> rotations; ///< of the joints
    };

    void list_frames(const CorrectOptions& options, const Problem* target, Notes& notes);
    [[nodiscard]] std::vector<AngleRange> ranges_in_clips() const;
    [[nodiscard]] ModelPose frame(size_t number) const;
    [[nodiscard]] ModelPose validation_pose(size_t number) const;

    const Model& character_;
    std::unique_ptr<const Model> generated_; ///< only a range of motion, if the character has no clips
    std::vector<Moment> moments_;
    std::vector<AngleRange> clip_ranges_, key_ranges_; ///< of each joint
    size_t validation_count_;
    std::vector<MixedPose> mixed_;
};

} // namespace bw
