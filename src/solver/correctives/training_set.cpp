#include "solver/correctives/training_set.hpp"

#include <utility>

#include "core/random.hpp"
#include "model/bind_pose.hpp"
#include "model/pairing.hpp"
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
constexpr double hold_angle = 150 * degree, off_angle = 178 * degree;

constexpr double range_of_motion_degrees = 45;

/// More gained little on real clips, and each takes as long as a frame.
constexpr size_t validation_pose_count = 1200;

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

/// Where nothing is known beyond the clips, the last shape key stands where they end.
double add_series_within(std::vector<ShapeKeyAngle>& shape_keys, uint32_t joint, uint32_t axis, double side,
                         double extent, double step) {
    if (side * extent < least_rotation) return 0;
    const double last = std::clamp(side * extent, step, last_angle), count = std::ceil(last / step - 0.25);
    for (int i = 1; i <= int(count); ++i) shape_keys.push_back({joint, axis, side * last * i / count, side * extent});
    return side * last;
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

TrainingSet::TrainingSet(const WeldedMesh& body, const CorrectOptions& options, const Problem* target, Notes& notes)
    : bound(bind_pose(body.model)), joints(bending_joints(body, bound, options)),
      has_single_joint_poses(!options.has_paired_target()), character_(body.model),
      validation_count_(options.mixed_poses > 0 && options.target_kind != TargetKind::sculpts ? validation_pose_count
                                                                                              : 0) {
    const bool paired = options.has_paired_target();
    list_frames(options, paired ? target : nullptr, notes);
    for (size_t i = 0; !paired && i < options.mixed_poses; ++i) shared.push_back(uint32_t(frames() + i));

    const auto add = paired ? add_series_within : add_series;
    const std::vector<AngleRange> in_clips = ranges_in_clips();
    std::vector<DriverJoint> candidates = std::exchange(joints, {});
    for (size_t candidate = 0; candidate < candidates.size(); ++candidate) {
        AngleRange range = in_clips[candidate];
        if (range.widest() < least_rotation) continue;
        const auto joint = uint32_t(joints.size());
        const double step = options.sample_every_deg * degree;
        for (uint32_t axis = 0; axis < range.low.size(); ++axis) {
            if (axis == twist_axis && !options.twist) continue;
            range.low[axis] = add(shape_keys, joint, axis, -1, range.low[axis], step);
            range.high[axis] = add(shape_keys, joint, axis, 1, range.high[axis], step);
        }
        joints.push_back(std::move(candidates[candidate]));
        clip_ranges_.push_back(in_clips[candidate]);
        key_ranges_.push_back(range);
    }
}

void TrainingSet::list_frames(const CorrectOptions& options, const Problem* target, Notes& notes) {
    std::vector<uint32_t> chosen = target != nullptr ? paired_clips(*target, character_, "the character")
                                                     : find_clips(character_, options.clips, "the character");
    if (chosen.empty()) {
        Clip clip = range_of_motion(character_, used_nodes(character_, skinned_meshes(character_)),
                                    range_of_motion_degrees, options.fps, notes);
        generated_ = std::make_unique<const Model>(Model{{}, {}, {}, {std::move(clip)}});
        chosen = {0};
    }
    const Model& owner = generated_ ? *generated_ : character_;
    const Problem problem = target != nullptr ? *target : clip_moments(owner, chosen, options.fps);
    clips = clip_infos(problem);
    for (size_t i = 0; i < chosen.size(); ++i) {
        clips[i].name = owner.clips[chosen[i]].name;
        for (size_t frame = 0; frame < clips[i].frames; ++frame)
            moments_.push_back({&owner.clips[chosen[i]], double(frame) / clips[i].fps});
    }

    ordered_frames = frames_in_model_order(problem, chosen);
    const std::vector<uint8_t> fitted = flags_for(keyframes_of(problem, options.every), frames());
    for (const uint32_t frame : ordered_frames)
        if (fitted[frame] != 0) shared.push_back(frame);
    fitted_frames = shared.size();
}

std::vector<AngleRange> TrainingSet::ranges_in_clips() const {
    std::vector<AngleRange> ranges(joints.size());
    for (size_t frame = 0; frame < frames(); ++frame) {
        const std::vector<SwingTwist> angles = angles_in(pose(frame));
        for (size_t joint = 0; joint < joints.size(); ++joint) {
            AngleRange& range = ranges[joint];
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
                const double low = key_ranges_[joint].low[axis], high = key_ranges_[joint].high[axis];
                const double from = std::clamp(angles[joint][axis], low, high);
                angles[joint][axis] =
                    random.between(std::max(low, from - most_perturbation), std::min(high, from + most_perturbation));
            }
            mixed.rotations.push_back(joints[joint].rotation_of(angles[joint]));
        }
        mixed_.push_back(std::move(mixed));
    }
}

double TrainingSet::widest_swing(size_t joint) const {
    const auto& [low, high] = clip_ranges_[joint];
    return std::max(std::max(-low.front(), high.front()), std::max(-low.back(), high.back()));
}

std::vector<uint32_t> TrainingSet::validation_poses() const {
    std::vector<uint32_t> numbers(validation_count_);
    std::iota(numbers.begin(), numbers.end(), uint32_t(size()));
    return numbers;
}

ModelPose TrainingSet::frame(size_t number) const {
    return pose_at(character_, moments_[number].clip, moments_[number].seconds);
}

ModelPose TrainingSet::validation_pose(size_t number) const {
    Random random(uint32_t(2 + number));
    ModelPose played = frame(ordered_frames[random.below(frames())]);
    std::vector<SwingTwist> angles = angles_in(played);
    if (number % 10 < 7) bend_in_new_directions(angles, clip_ranges_, key_ranges_, random);
    else recombine(angles, angles_in(frame(ordered_frames[random.below(frames())])), random);
    for (size_t joint = 0; joint < joints.size(); ++joint)
        played.local[joints[joint].node].rotation = joints[joint].rotation_of(angles[joint]);
    update_world(character_, played);
    return played;
}

ModelPose TrainingSet::pose(size_t number) const {
    if (number < frames()) return frame(number);
    if (number >= size()) return validation_pose(number - size());
    if (number >= pose_of(0)) return single_joint_pose(shape_keys[number - pose_of(0)]);
    const MixedPose& mixed = mixed_[number - frames()];
    ModelPose played = frame(mixed.frame);
    for (size_t joint = 0; joint < joints.size(); ++joint)
        played.local[joints[joint].node].rotation = mixed.rotations[joint];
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
