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

/// The parabola through three of a channel's keyframes, as offsets from one of them.
template <class Value> struct KeyframeParabola {
    std::array<double, 3> times{};
    std::array<Vec3d, 3> offsets{};

    KeyframeParabola(std::span<const float> all_times, const std::vector<Value>& keyframes,
                     const std::array<size_t, 3>& chosen, size_t origin) {
        for (size_t i = 0; i < 3; ++i) {
            times[i] = all_times[chosen[i]];
            offsets[i] = difference_between(keyframes[origin], keyframes[chosen[i]]);
        }
    }

    [[nodiscard]] Vec3d offset(double at) const { return weighted(ParabolaWeights(times, at).value); }
    [[nodiscard]] Vec3d velocity(double at) const { return weighted(ParabolaWeights(times, at).velocity); }
    [[nodiscard]] Vec3d velocity_change() const { return weighted(ParabolaWeights(times, 0).velocity_change); }
    [[nodiscard]] Vec3d weighted(const std::array<double, 3>& w) const {
        return offsets[0] * w[0] + offsets[1] * w[1] + offsets[2] * w[2];
    }
};

/// A source seldom ends just where its rig's clip does.
template <class Value> void extend(std::vector<float>& times, std::vector<Value>& keyframes, const LoopTiming& timing) {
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

    const bool extrapolates = missing <= most_extrapolated_steps * std::max<double>(step, 1 / timing.source_fps);
    const KeyframeParabola<Value> ending(times, keyframes, {before - 1, before, times.size() - 1}, times.size() - 1);
    if (off_rate) {
        times.pop_back();
        keyframes.pop_back();
    }
    for (const float time : times_to_end(times.back(), step, timing)) {
        times.push_back(time);
        keyframes.push_back(offset_by(last_keyframe, extrapolates ? ending.offset(time) : Vec3d::zero()));
    }
}

/// The kink is taken once the jump is closed, since closing that turns a rotation's last velocity too.
template <class Value>
void blend_end(std::span<const float> times, std::vector<Value>& keyframes, const LoopTiming& timing, bool revolves) {
    const LoopBlend blend = timing.blend_for(times);
    const size_t last = keyframes.size() - 1;
    const auto at_end = [&] { return revolves ? after_revolution(keyframes[0]) : keyframes[0]; };
    const auto add = [&](const Vec3d& difference, auto share_at) {
        for (size_t i = 0; i <= last; ++i)
            if (const double share = (blend.*share_at)(times[i]); share != 0)
                keyframes[i] = offset_by(keyframes[i], difference * share);
    };
    add(difference_between(keyframes[last], at_end()), &LoopBlend::share_of_jump);
    const KeyframeParabola<Value> start(times, keyframes, {0, 1, 2}, 0),
        end(times, keyframes, {last - 2, last - 1, last}, last);
    const Vec3d kink = start.velocity(times[0]) - end.velocity(times[last]);
    const double usual = (length(start.velocity_change()) + length(end.velocity_change())) / 2;
    if (timing.has_kink) add(kink * blend.real_part(length(kink), usual), &LoopBlend::share_of_kink);
    keyframes[last] = at_end();
}

/// Closes the `count` numbers of each keyframe that begin at `first`, as one value, and writes them to `closed`.
template <class Value>
void close_numbers(const Channel& channel, size_t first, size_t count, const LoopTiming& timing, bool revolves,
                   Channel& closed) {
    const size_t width = channel.width();
    std::vector<Value> keyframes(channel.times.size());
    for (size_t i = 0; i < keyframes.size(); ++i)
        std::copy_n(&channel.values[i * width + first], count, &keyframes[i].x);
    closed.times = channel.times;
    extend(closed.times, keyframes, timing);
    blend_end(closed.times, keyframes, timing, revolves);
    closed.values.resize(width * keyframes.size());
    for (size_t i = 0; i < keyframes.size(); ++i)
        std::ranges::transform(std::span(&keyframes[i].x, count), &closed.values[i * width + first],
                               [](double number) { return float(number); });
}

} // namespace

double LoopBlend::share_of_jump(double seconds) const {
    const double s = std::max(0.0, (seconds - start) / (end - start));
    return rounding > 0 ? s - 0.5 : s * s * (3 - 2 * s);
}

double LoopBlend::share_of_kink(double seconds) const {
    const double s = std::max(0.0, (seconds - start) / (end - start));
    if (rounding == 0) return (end - start) * s * s * (s - 1);
    const double nearness = std::max(0.0, 1 - std::min(seconds - start, end - seconds) / rounding);
    return rounding / 4 * (nearness * nearness - 0.5);
}

double LoopBlend::real_part(double kink, double usual) const {
    constexpr double seeming = 0.4;
    return rounding == 0 && usual > 0 ? std::clamp(kink / (seeming * usual) - 1, 0.0, 1.0) : 1;
}

ParabolaWeights::ParabolaWeights(const std::array<double, 3>& times, double at) {
    for (size_t i = 0; i < 3; ++i) {
        const double a = times[(i + 1) % 3], b = times[(i + 2) % 3], divisor = (times[i] - a) * (times[i] - b);
        value[i] = (at - a) * (at - b) / divisor;
        velocity[i] = (2 * at - a - b) / divisor;
        velocity_change[i] = (times[2] - times[0]) / divisor;
    }
}

LoopBlend LoopTiming::blend_for(std::span<const float> times) const {
    if (rounding_seconds > 0) return {times.front(), end, rounding_seconds};
    return {std::clamp<double>(end - blend_seconds, times[1], times[times.size() - 3]), end};
}

void close_loop(std::span<Channel* const> channels, const LoopTiming& timing) {
    const double threshold = revolution_threshold(channels);
    for (Channel* channel : channels) {
        Channel closed{channel->property, channel->target, channel->interpolation, {}, {}};
        const size_t width = channel->width();
        if (channel->property == Property::rotation) {
            close_numbers<Quaternion<double>>(*channel, 0, width, timing, angle_rotated(*channel) > threshold, closed);
            keep_signs(closed.values);
        } else {
            for (size_t first = 0; first < width; first += 3)
                close_numbers<Vec3d>(*channel, first, std::min<size_t>(3, width - first), timing, false, closed);
        }
        if (channel->property == Property::scale) keep_scale_signs(*channel, closed);
        *channel = std::move(closed);
    }
}

} // namespace bw
