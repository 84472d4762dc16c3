#include "solver/correctives/training_set.hpp"

#include <utility>

#include "core/random.hpp"
#include "model/bind_pose.hpp"
#include "model/played_clips.hpp"
#include "skeleton/frame_order.hpp"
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

} // namespace

std::vector<ShapeKeyDriver> ramps_of(std::span<const ShapeKeyAngle> shape_keys) {
    std::vector<ShapeKeyDriver> ramps;
    for (size_t i = 0; i < shape_keys.size(); ++i) {
        const ShapeKeyAngle& shape_key = shape_keys[i];
        const bool first = i == 0 || !shape_key.in_series_with(shape_keys[i - 1]);
        const bool last = i + 1 == shape_keys.size() || !shape_key.in_series_with(shape_keys[i + 1]);
        const double on = std::abs(shape_key.angle),
                     from = first ? std::max(dead_angle, shape_key.onset * on) : std::abs(shape_keys[i - 1].angle);
        const double held = last ? std::max(on, std::clamp(shape_key.reach, hold_angle, last_angle)) : on;
        const double to = last ? off_angle : std::abs(shape_keys[i + 1].angle);
        ramps.push_back({"", shape_key.joint, shape_key.axis,
                         shape_key.angle > 0 ? std::array{from, on, held, to} : std::array{-to, -held, -on, -from}});
    }
    return ramps;
}

TrainingSet::TrainingSet(const WeldedMesh& body, const CorrectOptions& options, Notes& notes)
    : bound(bind_pose(body.model)), joints(bending_joints(body, bound, options)), character_(body.model) {
    list_frames(options, notes);
    for (size_t i = 0; i < options.mixed_poses; ++i) shared.push_back(uint32_t(frames() + i));

    const std::vector<Range> in_clips = ranges_in_clips();
    std::vector<DriverJoint> candidates = std::exchange(joints, {});
    for (size_t candidate = 0; candidate < candidates.size(); ++candidate) {
        Range range = in_clips[candidate];
        if (std::max(std::ranges::max(range.high), -std::ranges::min(range.low)) < least_rotation) continue;
        const auto joint = uint32_t(joints.size());
        const double step = options.sample_every_deg * degree;
        for (uint32_t axis = 0; axis < range.low.size(); ++axis) {
            if (axis == twist_axis && !options.twist) continue;
            range.low[axis] = add_series(shape_keys, joint, axis, -1, range.low[axis], step);
            range.high[axis] = add_series(shape_keys, joint, axis, 1, range.high[axis], step);
        }
        joints.push_back(std::move(candidates[candidate]));
        ranges_.push_back(range);
    }
}

void TrainingSet::list_frames(const CorrectOptions& options, Notes& notes) {
    std::vector<uint32_t> chosen = find_clips(character_, options.clips, "the character");
    if (chosen.empty()) {
        Clip clip = range_of_motion(character_, used_nodes(character_, skinned_meshes(character_)),
                                    range_of_motion_degrees, options.fps, notes);
        generated_ = std::make_unique<const Model>(Model{{}, {}, {}, {std::move(clip)}});
        chosen = {0};
    }
    const Model& owner = generated_ ? *generated_ : character_;
    const Problem problem = clip_moments(owner, chosen, options.fps);
    clips = clip_infos(problem);
    for (size_t i = 0; i < chosen.size(); ++i)
        for (size_t frame = 0; frame < clips[i].frames; ++frame)
            moments_.push_back({&owner.clips[chosen[i]], double(frame) / clips[i].fps});

    ordered_frames = frames_in_model_order(problem, chosen);
    const std::vector<uint8_t> fitted = flags_for(keyframes_of(problem, options.every), frames());
    for (const uint32_t frame : ordered_frames)
        if (fitted[frame] != 0) shared.push_back(frame);
    fitted_frames = shared.size();
}

std::vector<TrainingSet::Range> TrainingSet::ranges_in_clips() const {
    std::vector<Range> ranges(joints.size());
    for (size_t frame = 0; frame < frames(); ++frame) {
        const std::vector<SwingTwist> angles = angles_in(pose(frame));
        for (size_t joint = 0; joint < joints.size(); ++joint) {
            Range& range = ranges[joint];
            std::ranges::transform(range.low, angles[joint], range.low.begin(), std::ranges::min);
            std::ranges::transform(range.high, angles[joint], range.high.begin(), std::ranges::max);
        }
    }
    return ranges;
}

void TrainingSet::draw_mixed_poses() {
    Random random(1);
    while (mixed_.size() < mixed_poses()) {
        MixedPose mixed{ordered_frames[random.below(frames())], {}};
        std::vector<SwingTwist> angles = angles_in(pose(mixed.frame));
        mixed.rotations.reserve(joints.size());
        for (size_t joint = 0; joint < joints.size(); ++joint) {
            for (size_t axis = 0; axis < axis_names.size(); ++axis) {
                const double low = ranges_[joint].low[axis], high = ranges_[joint].high[axis];
                const double from = std::clamp(angles[joint][axis], low, high);
                angles[joint][axis] =
                    random.between(std::max(low, from - most_perturbation), std::min(high, from + most_perturbation));
            }
            mixed.rotations.push_back(joints[joint].rotation_of(angles[joint]));
        }
        mixed_.push_back(std::move(mixed));
    }
}

ModelPose TrainingSet::pose(size_t number) const {
    if (number >= pose_of(0)) return single_joint_pose(shape_keys[number - pose_of(0)]);
    const MixedPose* mixed = number < frames() ? nullptr : &mixed_[number - frames()];
    const Moment& moment = moments_[mixed == nullptr ? number : mixed->frame];
    ModelPose played = pose_at(character_, moment.clip, moment.seconds);
    if (mixed == nullptr) return played;
    for (size_t joint = 0; joint < joints.size(); ++joint)
        played.local[joints[joint].node].rotation = mixed->rotations[joint];
    update_world(character_, played);
    return played;
}

ModelPose TrainingSet::single_joint_pose(const ShapeKeyAngle& shape_key) const {
    ModelPose bent = bound;
    bent.local[joints[shape_key.joint].node].rotation = joints[shape_key.joint].rotation_of(shape_key.alone());
    update_world(character_, bent);
    return bent;
}

std::vector<SwingTwist> TrainingSet::angles_in(const ModelPose& pose) const {
    std::vector<SwingTwist> angles(joints.size());
    std::ranges::transform(joints, angles.begin(), [&](const DriverJoint& joint) {
        return joint.swing_twist_of(pose.local[joint.node].rotation);
    });
    return angles;
}

} // namespace bw
