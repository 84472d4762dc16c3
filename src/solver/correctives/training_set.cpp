#include "solver/correctives/training_set.hpp"

#include <utility>

#include "core/random.hpp"
#include "model/bind_pose.hpp"
#include "model/played_clips.hpp"
#include "skeleton/keyframes.hpp"
#include "skeleton/random_poses.hpp"
#include "solver/correctives/joints.hpp"

namespace bw {
namespace {

/// Shape keys are off this near to rest, so that a rotation's rounding cannot switch one on.
constexpr double dead_angle = 0.01 * degree;

/// A joint that the clips never bend further than this is not in use.
constexpr double least_rotation = 1 * degree;

/// Shape keys go this far past the clips' range, on every axis of a joint in use, because other clips will go further.
constexpr double margin = 15 * degree;

/// A mixed pose is a frame with each angle changed by up to this. Poses drawn from the whole range instead lose
/// how joints move together, and did worse on the clips and on others.
constexpr double most_perturbation = 35 * degree;

/// The last shape key of a series holds at least this far, and is off before the angle wraps at 180 degrees.
constexpr double hold_angle = 150 * degree, last_angle = 170 * degree, off_angle = 178 * degree;

constexpr double range_of_motion_degrees = 45;

struct Range {
    SwingTwist low{}, high{};
};

Range range_of(const DriverJoint& joint, std::span<const ModelPose> frames) {
    Range range;
    for (const ModelPose& frame : frames) {
        const SwingTwist angles = joint.swing_twist_of(frame.local[joint.node].rotation);
        std::ranges::transform(range.low, angles, range.low.begin(), std::ranges::min);
        std::ranges::transform(range.high, angles, range.high.begin(), std::ranges::max);
    }
    return range;
}

/// `side` is 1 or -1, and `extent` the furthest that the clips go that way. Returns the angle of the series's last
/// shape key.
double add_series(std::vector<ShapeKeyAngle>& shape_keys, uint32_t joint, uint32_t axis, double side, double extent,
                  double step) {
    double angle = 0;
    while (angle < side * extent + margin && angle + step <= last_angle) {
        angle += step;
        shape_keys.push_back({joint, axis, side * angle, side * extent});
    }
    return side * angle;
}

void add_frames(const Model& character, const CorrectOptions& options, Notes& notes, TrainingSet& training) {
    const auto add = [&](const Model& model, std::span<const uint32_t> clips) {
        const Problem moments = clip_moments(model, clips, options.fps);
        training.clips = clip_infos(moments);
        training.shared = keyframes_of(moments, options.every);
        training.poses = poses_at_frames(moments, model, clips);
    };
    const std::vector<uint32_t> clips = find_clips(character, options.clips, "the character");
    if (clips.empty()) {
        Model with_clip = character;
        with_clip.clips = {range_of_motion(character, used_nodes(character, skinned_meshes(character)),
                                           range_of_motion_degrees, options.fps, notes)};
        add(with_clip, first_indices(1));
    } else add(character, clips);
    training.frames = training.poses.size();
}

/// `ranges` are those of the shape keys.
void add_mixed_poses(const Model& character, std::span<const Range> ranges, size_t count, TrainingSet& training) {
    Random random(1);
    for (size_t i = 0; i < count; ++i) {
        ModelPose pose = training.poses[random.below(training.frames)];
        for (size_t index = 0; index < ranges.size(); ++index) {
            const DriverJoint& joint = training.joints[index];
            SwingTwist angles = joint.swing_twist_of(pose.local[joint.node].rotation);
            for (size_t axis = 0; axis < angles.size(); ++axis) {
                const double low = ranges[index].low[axis], high = ranges[index].high[axis];
                const double from = std::clamp(angles[axis], low, high);
                angles[axis] =
                    random.between(std::max(low, from - most_perturbation), std::min(high, from + most_perturbation));
            }
            pose.local[joint.node].rotation = joint.rotation_of(angles);
        }
        update_world(character, pose);
        training.shared.push_back(uint32_t(training.poses.size()));
        training.poses.push_back(std::move(pose));
    }
}

} // namespace

ModelPose TrainingSet::single_joint_pose(const Model& character, const ShapeKeyAngle& shape_key) const {
    SwingTwist angles{};
    angles[shape_key.axis] = shape_key.angle;
    ModelPose pose = bound;
    pose.local[joints[shape_key.joint].node].rotation = joints[shape_key.joint].rotation_of(angles);
    update_world(character, pose);
    return pose;
}

std::vector<ShapeKeyDriver> ramps_of(std::span<const ShapeKeyAngle> shape_keys) {
    std::vector<ShapeKeyDriver> ramps;
    for (size_t i = 0; i < shape_keys.size(); ++i) {
        const ShapeKeyAngle& shape_key = shape_keys[i];
        const bool first = i == 0 || !shape_key.in_series_with(shape_keys[i - 1]);
        const bool last = i + 1 == shape_keys.size() || !shape_key.in_series_with(shape_keys[i + 1]);
        const double on = std::abs(shape_key.angle), from = first ? dead_angle : std::abs(shape_keys[i - 1].angle);
        const double held = last ? std::max(on, std::clamp(shape_key.reach, hold_angle, last_angle)) : on;
        const double to = last ? off_angle : std::abs(shape_keys[i + 1].angle);
        ramps.push_back({"", shape_key.joint, shape_key.axis,
                         shape_key.angle > 0 ? std::array{from, on, held, to} : std::array{-to, -held, -on, -from}});
    }
    return ramps;
}

TrainingSet make_training_set(const WeldedMesh& body, const CorrectOptions& options, Notes& notes) {
    TrainingSet training;
    training.bound = bind_pose(body.model);
    add_frames(body.model, options, notes, training);

    std::vector<Range> ranges;
    for (DriverJoint& joint : bending_joints(body, training.bound, options)) {
        Range range = range_of(joint, training.poses);
        if (std::max(std::ranges::max(range.high), -std::ranges::min(range.low)) < least_rotation) continue;
        for (uint32_t axis = 0; axis < range.low.size(); ++axis) {
            if (axis == twist_axis && !options.twist) continue;
            range.low[axis] = add_series(training.shape_keys, uint32_t(ranges.size()), axis, -1, range.low[axis],
                                         options.sample_every_deg * degree);
            range.high[axis] = add_series(training.shape_keys, uint32_t(ranges.size()), axis, 1, range.high[axis],
                                          options.sample_every_deg * degree);
        }
        training.joints.push_back(std::move(joint));
        ranges.push_back(range);
    }
    add_mixed_poses(body.model, ranges, options.mixed_poses, training);
    for (const ShapeKeyAngle& shape_key : training.shape_keys)
        training.poses.push_back(training.single_joint_pose(body.model, shape_key));
    return training;
}

} // namespace bw
