#include "skeleton/loop.hpp"

#include <numbers>
#include <numeric>

#include "core/quaternion.hpp"
#include "skeleton/keyframes.hpp"

namespace bw {
namespace {

// Overloads that let the same code subtract vectors or rotations, and offset them by the difference.

Vec3d difference_between(const Vec3d& from, const Vec3d& to) { return to - from; }
Vec3d offset_by(const Vec3d& keyframe, const Vec3d& offset) { return keyframe + offset; }
Vec3d after_revolution(const Vec3d& keyframe) { return keyframe; }

Vec3d difference_between(const Quaternion<double>& from, const Quaternion<double>& to) {
    return rotation_vector_between(from, to);
}
Quaternion<double> offset_by(const Quaternion<double>& keyframe, const Vec3d& offset) {
    return rotated(keyframe, offset);
}
Quaternion<double> after_revolution(const Quaternion<double>& keyframe) { return keyframe * -1.0; }

constexpr float same_time = 0.02F; // in steps
constexpr double full_revolution = 2 * std::numbers::pi;

/// The angle from a channel's first keyframe to its last, the way that it went: up to a full revolution.
double angle_rotated(const Channel& channel) {
    if (channel.property != Property::rotation) return 0;
    const std::span first = std::span(channel.values).first(4), last = std::span(channel.values).last(4);
    return 2 * std::acos(std::clamp(std::inner_product(first.begin(), first.end(), last.begin(), 0.0), -1.0, 1.0));
}

/// Bones that have rotated further than this complete the revolution, as a wheel would; the others rotate back. Two
/// bones on the same skin tear it if they go opposite ways, so the threshold lies in the widest gap between their
/// angles.
double revolution_threshold(std::span<Channel* const> channels) {
    constexpr double rotating_back_bias = 2; // cloth rotates back
    std::vector<double> angles{0};
    for (const Channel* channel : channels) angles.push_back(angle_rotated(*channel));
    std::ranges::sort(angles);
    double threshold = full_revolution, widest = rotating_back_bias * (full_revolution - angles.back());
    for (size_t i = 1; i < angles.size(); ++i) {
        if (angles[i] - angles[i - 1] <= widest) continue;
        widest = angles[i] - angles[i - 1];
        threshold = angles[i - 1];
    }
    return threshold;
}

/// The times after `last`, up to the end: on the keyframes' rate if they have one, or else about a step apart.
std::vector<float> times_to_end(float last, float step, const LoopTiming& timing) {
    std::vector<float> times;
    if (const double fps = timing.keyframe_fps; fps > 0) {
        for (auto frame = size_t(last * fps + same_time) + 1; double(frame) < timing.end * fps - same_time; ++frame)
            times.push_back(float(double(frame) / fps));
    } else {
        const auto steps = size_t(std::round((timing.end - last) / step));
        for (size_t i = 1; i < steps; ++i) times.push_back(last + (timing.end - last) * float(i) / float(steps));
    }
    times.push_back(timing.end);
    return times;
}

/// A source seldom ends just where its rig's clip does. If about one step is missing, its motion is extrapolated;
/// otherwise it holds its last pose.
template <class Value> void extend(std::vector<float>& times, std::vector<Value>& keyframes, const LoopTiming& timing) {
    constexpr float most_extrapolated = 1.5F; // in steps
    const float last = times.back();
    const Value last_keyframe = keyframes.back();
    // Resampling puts a keyframe on the source's end, even if that is off its rate. A longer clip must not keep it.
    const double frames = last * timing.keyframe_fps;
    const bool off_rate = std::abs(frames - std::round(frames)) > same_time / 20;
    const size_t before = times.size() - (off_rate ? 3 : 2);
    const float step = last - times[before], missing = timing.end - last;
    if (missing <= same_time * std::min(step, float(1 / timing.source_fps))) {
        if (times.size() > least_loop_keyframes && timing.end - times[times.size() - 2] < same_time * step / 2) {
            times.pop_back();
            keyframes.pop_back();
        }
        times.back() = timing.end;
        return;
    }

    const bool extrapolates = missing <= most_extrapolated * std::max(step, float(1 / timing.source_fps));
    const Vec3d speed =
        extrapolates ? difference_between(keyframes[before], last_keyframe) * (1.0 / step) : Vec3d::zero();
    if (off_rate) {
        times.pop_back();
        keyframes.pop_back();
    }
    for (const float time : times_to_end(times.back(), step, timing)) {
        times.push_back(time);
        keyframes.push_back(offset_by(last_keyframe, speed * double(time - last)));
    }
}

/// Adds `curve(s)` to the keyframes after `blend_from`, where s rises from 0 there to 1 on the last.
template <class Value, class Curve>
void add_curve(std::span<const float> times, std::vector<Value>& keyframes, double blend_from, const Curve& curve) {
    for (size_t keyframe = 0; keyframe < keyframes.size(); ++keyframe)
        if (const double s = (times[keyframe] - blend_from) / (times.back() - blend_from); s > 0)
            keyframes[keyframe] = offset_by(keyframes[keyframe], curve(s));
}

template <class Value>
void blend_end(std::span<const float> times, std::vector<Value>& keyframes, double blend_seconds, bool revolves) {
    // A difference in speed swings the keyframes out for as long as it is blended, so it gets only the blend's last
    // part.
    constexpr double speed_fraction = 0.3;
    const size_t last = keyframes.size() - 1;
    const double end = times[last];
    const auto time_before_end = [&](double seconds) {
        return std::clamp(end - seconds, double(times[1]), double(times[last - 2]));
    };

    const Value at_end = revolves ? after_revolution(keyframes[0]) : keyframes[0];
    const Vec3d apart = difference_between(keyframes[last], at_end);
    add_curve(times, keyframes, time_before_end(blend_seconds),
              [&](double s) { return apart * (s * s * (3 - 2 * s)); });

    // The last step must be the first's: a bump s^2 (1 - s) takes the keyframe before the last to where that needs it.
    const double steps = (end - times[last - 1]) / (double(times[1]) - times[0]);
    const Vec3d off = difference_between(keyframes[last - 1],
                                         offset_by(at_end, difference_between(keyframes[0], keyframes[1]) * -steps));
    const double blend_from = time_before_end(speed_fraction * blend_seconds),
                 p = (times[last - 1] - blend_from) / (end - blend_from);
    add_curve(times, keyframes, blend_from, [&](double s) { return off * (s * s * (1 - s) / (p * p * (1 - p))); });
    keyframes[last] = at_end;
}

template <class Value> void close_channel(Channel& channel, const LoopTiming& timing, bool revolves) {
    constexpr size_t width = sizeof(Value) / sizeof(double);
    std::vector<Value> keyframes(channel.times.size());
    std::ranges::copy(channel.values, &keyframes.front().x);
    extend(channel.times, keyframes, timing);
    blend_end(channel.times, keyframes, timing.blend_seconds, revolves);
    channel.values.resize(width * keyframes.size());
    std::ranges::transform(std::span(&keyframes.front().x, channel.values.size()), channel.values.begin(),
                           [](double number) { return float(number); });
}

} // namespace

void close_loop(std::span<Channel* const> channels, const LoopTiming& timing) {
    const double threshold = revolution_threshold(channels);
    for (Channel* channel : channels) {
        if (channel->property != Property::rotation) {
            close_channel<Vec3d>(*channel, timing, false);
            continue;
        }
        close_channel<Quaternion<double>>(*channel, timing, angle_rotated(*channel) > threshold);
        keep_signs(channel->values);
    }
}

} // namespace bw
