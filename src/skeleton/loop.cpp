#include "skeleton/loop.hpp"

#include <numbers>
#include <numeric>

#include "core/quaternion.hpp"
#include "skeleton/keyframes.hpp"

namespace bw {
namespace {

// Keys of either kind can be subtracted, and moved by the difference.

Vec3d way_from_to(const Vec3d& from, const Vec3d& to) { return to - from; }
Vec3d moved(const Vec3d& keyframe, const Vec3d& way) { return keyframe + way; }
Vec3d once_round(const Vec3d& keyframe) { return keyframe; }

Vec3d way_from_to(const Quaternion<double>& from, const Quaternion<double>& to) {
    return rotation_vector_between(from, to);
}
Quaternion<double> moved(const Quaternion<double>& keyframe, const Vec3d& way) { return rotated(keyframe, way); }
Quaternion<double> once_round(const Quaternion<double>& keyframe) { return keyframe * -1.0; }

constexpr double whole_turn = 2 * std::numbers::pi;

/// From a channel's first key to its last, the way that it went: up to a whole turn.
double angle_turned(const Channel& channel) {
    if (channel.property != Property::rotation) return 0;
    const std::span first = std::span(channel.values).first(4), last = std::span(channel.values).last(4);
    return 2 * std::acos(std::clamp(std::inner_product(first.begin(), first.end(), last.begin(), 0.0), -1.0, 1.0));
}

/// Bones that have turned further than this go on round, as a wheel would; the others turn back. Two that share skin
/// tear it if they part ways, so this lies where the angles are furthest apart.
double parting_angle(std::span<Channel* const> channels) {
    constexpr double for_turning_back = 2; // which is what cloth does
    std::vector<double> angles{0};
    for (const Channel* channel : channels) angles.push_back(angle_turned(*channel));
    std::ranges::sort(angles);
    double parting = whole_turn, widest = for_turning_back * (whole_turn - angles.back());
    for (size_t i = 1; i < angles.size(); ++i) {
        if (angles[i] - angles[i - 1] <= widest) continue;
        widest = angles[i] - angles[i - 1];
        parting = angles[i - 1];
    }
    return parting;
}

/// A source seldom ends just where its rig's clip does. Within a step or so its motion goes on; else it holds.
template <class Value> void extend(std::vector<float>& times, std::vector<Value>& keyframes, float end) {
    constexpr float same_time = 0.02F, goes_on = 1.5F; // in steps
    const float step = times.back() - times[times.size() - 2];
    const float missing = (end - times.back()) / step;
    if (missing <= same_time) {
        times.back() = end;
        return;
    }
    const Vec3d speed =
        missing <= goes_on ? way_from_to(keyframes[keyframes.size() - 2], keyframes.back()) : Vec3d::zero();
    const float last = times.back();
    const auto added = size_t(std::max(1.0F, std::round(missing)));
    for (size_t i = 1; i <= added; ++i) {
        times.push_back(i == added ? end : last + (end - last) * float(i) / float(added));
        keyframes.push_back(moved(keyframes.back(), speed * double(missing)));
    }
}

/// Adds `curve(s)` to the keys after `start`, where s rises from 0 there to 1 on the last.
template <class Value, class Curve>
void add_curve(std::span<const float> times, std::vector<Value>& keyframes, double start, const Curve& curve) {
    for (size_t keyframe = 0; keyframe < keyframes.size(); ++keyframe)
        if (const double s = (times[keyframe] - start) / (times.back() - start); s > 0)
            keyframes[keyframe] = moved(keyframes[keyframe], curve(s));
}

template <class Value>
void blend_end(std::span<const float> times, std::vector<Value>& keyframes, double blend_seconds, bool goes_round) {
    // A difference in speed swings the keys out for as long as it is blended, so it gets only the blend's last part.
    constexpr double speed_share = 0.3;
    const size_t last = keyframes.size() - 1;
    const double end = times[last];
    const auto start_of = [&](double seconds) {
        return std::clamp(end - seconds, double(times[1]), double(times[last - 2]));
    };

    const Value at_end = goes_round ? once_round(keyframes[0]) : keyframes[0];
    const Vec3d apart = way_from_to(keyframes[last], at_end);
    add_curve(times, keyframes, start_of(blend_seconds), [&](double s) { return apart * (s * s * (3 - 2 * s)); });

    // The last step must be the first's: a bump s^2 (1 - s) takes the key before the last to where that needs it.
    const double steps = (end - times[last - 1]) / (double(times[1]) - times[0]);
    const Vec3d off = way_from_to(keyframes[last - 1], moved(at_end, way_from_to(keyframes[0], keyframes[1]) * -steps));
    const double start = start_of(speed_share * blend_seconds), p = (times[last - 1] - start) / (end - start);
    add_curve(times, keyframes, start, [&](double s) { return off * (s * s * (1 - s) / (p * p * (1 - p))); });
    keyframes[last] = at_end;
}

template <class Value> void close_channel(Channel& channel, float end, double blend_seconds, bool goes_round) {
    constexpr size_t width = sizeof(Value) / sizeof(double);
    std::vector<Value> keyframes(channel.times.size());
    std::ranges::copy(channel.values, &keyframes.front().x);
    extend(channel.times, keyframes, end);
    blend_end(channel.times, keyframes, blend_seconds, goes_round);
    channel.values.resize(width * keyframes.size());
    std::ranges::transform(std::span(&keyframes.front().x, channel.values.size()), channel.values.begin(),
                           [](double number) { return float(number); });
}

} // namespace

void close_loop(std::span<Channel* const> channels, float end, double blend_seconds) {
    const double parting = parting_angle(channels);
    for (Channel* channel : channels) {
        if (channel->property != Property::rotation) {
            close_channel<Vec3d>(*channel, end, blend_seconds, false);
            continue;
        }
        close_channel<Quaternion<double>>(*channel, end, blend_seconds, angle_turned(*channel) > parting);
        keep_signs(channel->values);
    }
}

} // namespace bw
