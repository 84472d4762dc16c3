#include "solve/correct/syllabus.hpp"

#include "rig/exercise.hpp"
#include "solve/bake/assemble.hpp"
#include "solve/clip_frames.hpp"
#include "solve/correct/joints.hpp"

namespace bw {
namespace {

/// Keys are off this near to rest, so that a rotation's rounding cannot switch one on.
constexpr double dead_angle = 0.01 * degree;

/// A joint that the clips never bend further than this is not in use.
constexpr double least_bend = 1 * degree;

/// Keys go this far past the clips' range, on every axis of a joint in use: other clips will.
constexpr double margin = 15 * degree;

/// A mixed pose is a frame with each angle changed by up to this. Poses drawn from the whole range instead lose
/// how joints move together, and did worse on the clips and on others.
constexpr double nudge = 35 * degree;

/// The last key of a chain holds at least this far, and is off before the angle wraps at half a turn.
constexpr double hold_angle = 150 * degree, last_angle = 170 * degree, off_angle = 178 * degree;

constexpr double range_of_motion_degrees = 45;

struct Range {
    Bend low{}, high{};
};

Range range_of(const DriverJoint& joint, std::span<const ModelPose> frames) {
    Range range;
    for (const ModelPose& frame : frames) {
        const Bend bend = joint.bend_of(frame.local[joint.node].rotation);
        std::ranges::transform(range.low, bend, range.low.begin(), std::ranges::min);
        std::ranges::transform(range.high, bend, range.high.begin(), std::ranges::max);
    }
    return range;
}

/// `side` is 1 or -1, and `bend` the furthest that the clips go that way. Returns the angle of the chain's last key.
double add_chain(std::vector<KeyAngle>& keys, uint32_t joint, uint32_t axis, double side, double bend, double step) {
    double angle = 0;
    while (angle < side * bend + margin && angle + step <= last_angle) {
        angle += step;
        keys.push_back({joint, axis, side * angle, side * bend});
    }
    return side * angle;
}

void add_frames(const Model& character, const CorrectOptions& options, Notes& notes, Syllabus& syllabus) {
    const auto add = [&](const Model& model, std::span<const uint32_t> clips) {
        const Problem moments = clip_moments(model, clips, options.fps);
        syllabus.clips = clip_facts(moments);
        syllabus.shared = key_frames(moments, options.every);
        syllabus.poses = poses_at_frames(moments, model, clips);
    };
    const std::vector<uint32_t> clips = find_clips(character, options.clips, "the character");
    if (clips.empty()) {
        Model exercised = character;
        exercised.clips = {range_of_motion(character, used_nodes(character, skinned_meshes(character)),
                                           range_of_motion_degrees, options.fps, notes)};
        add(exercised, first_indices(1));
    } else add(character, clips);
    syllabus.frames = syllabus.poses.size();
}

/// `ranges` are those of the keys.
void add_mixed_poses(const Model& character, std::span<const Range> ranges, size_t count, Syllabus& syllabus) {
    Dice dice(1);
    for (size_t i = 0; i < count; ++i) {
        ModelPose pose = syllabus.poses[dice.below(syllabus.frames)];
        for (size_t index = 0; index < ranges.size(); ++index) {
            const DriverJoint& joint = syllabus.joints[index];
            Bend bend = joint.bend_of(pose.local[joint.node].rotation);
            for (size_t axis = 0; axis < bend.size(); ++axis) {
                const double low = ranges[index].low[axis], high = ranges[index].high[axis];
                const double from = std::clamp(bend[axis], low, high);
                bend[axis] = dice.between(std::max(low, from - nudge), std::min(high, from + nudge));
            }
            pose.local[joint.node].rotation = joint.rotation_of(bend);
        }
        update_world(character, pose);
        syllabus.shared.push_back(uint32_t(syllabus.poses.size()));
        syllabus.poses.push_back(std::move(pose));
    }
}

} // namespace

ModelPose Syllabus::bent_alone(const Model& character, const KeyAngle& key) const {
    Bend bend{};
    bend[key.axis] = key.angle;
    ModelPose pose = bound;
    pose.local[joints[key.joint].node].rotation = joints[key.joint].rotation_of(bend);
    update_world(character, pose);
    return pose;
}

std::vector<DriverKey> ramps_of(std::span<const KeyAngle> keys) {
    std::vector<DriverKey> ramps;
    for (size_t i = 0; i < keys.size(); ++i) {
        const KeyAngle& key = keys[i];
        const bool first = i == 0 || !key.chained_to(keys[i - 1]);
        const bool last = i + 1 == keys.size() || !key.chained_to(keys[i + 1]);
        const double on = std::abs(key.angle), from = first ? dead_angle : std::abs(keys[i - 1].angle);
        const double held = last ? std::max(on, std::clamp(key.reach, hold_angle, last_angle)) : on;
        const double to = last ? off_angle : std::abs(keys[i + 1].angle);
        ramps.push_back({"", key.joint, key.axis,
                         key.angle > 0 ? std::array{from, on, held, to} : std::array{-to, -held, -on, -from}});
    }
    return ramps;
}

Syllabus make_syllabus(const WeldedMesh& body, const CorrectOptions& options, Notes& notes) {
    Syllabus syllabus;
    syllabus.bound = bind_pose(body.model);
    add_frames(body.model, options, notes, syllabus);

    std::vector<Range> keyed;
    for (DriverJoint& joint : bending_joints(body, syllabus.bound, options)) {
        Range range = range_of(joint, syllabus.poses);
        if (std::max(std::ranges::max(range.high), -std::ranges::min(range.low)) < least_bend) continue;
        for (uint32_t axis = 0; axis < range.low.size(); ++axis) {
            if (axis == twist_axis && !options.twist) continue;
            range.low[axis] = add_chain(syllabus.keys, uint32_t(keyed.size()), axis, -1, range.low[axis],
                                        options.sample_every_deg * degree);
            range.high[axis] = add_chain(syllabus.keys, uint32_t(keyed.size()), axis, 1, range.high[axis],
                                         options.sample_every_deg * degree);
        }
        syllabus.joints.push_back(std::move(joint));
        keyed.push_back(range);
    }
    add_mixed_poses(body.model, keyed, options.mixed_poses, syllabus);
    for (const KeyAngle& key : syllabus.keys) syllabus.poses.push_back(syllabus.bent_alone(body.model, key));
    return syllabus;
}

} // namespace bw
