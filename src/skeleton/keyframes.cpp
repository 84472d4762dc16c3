#include "skeleton/keyframes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "backend/step_data.hpp"
#include "model/play.hpp"

namespace bw {
namespace {

/// A smooth curve through a channel's keyframes from `first` to `last` (Catmull-Rom).
Channel spline_through(const Channel& channel, size_t first, size_t last) {
    const size_t width = channel.width();
    Channel spline{channel.property, channel.target, Interpolation::cubic, {}, {}};
    for (size_t keyframe = first; keyframe <= last; ++keyframe) {
        const size_t before = keyframe == first ? first : keyframe - 1, after = std::min(keyframe + 1, last);
        spline.times.push_back(channel.times[keyframe]);
        spline.values.resize(spline.values.size() + 3 * width);
        const std::span values = std::span(spline.values).last(3 * width);
        for (size_t i = 0; i < width; ++i) {
            const float rise = channel.values[after * width + i] - channel.values[before * width + i];
            values[i] = values[2 * width + i] = ratio(rise, channel.times[after] - channel.times[before]);
            values[width + i] = channel.values[keyframe * width + i];
        }
    }
    return spline;
}

/// The multiples of 1 / fps between two times, but for those that are as good as either. Some minutes into a clip, a
/// float's rounding is more than `same`.
void add_times_between(float from, float to, double fps, std::vector<float>& times) {
    constexpr double same = 1e-3; // of a frame
    for (auto keyframe = size_t(from * fps + same) + 1; double(keyframe) < to * fps - same; ++keyframe)
        if (const auto time = float(double(keyframe) / fps); time > from && time < to) times.push_back(time);
}

} // namespace

void keep_signs(std::vector<float>& values) {
    for (auto keyframe = values.begin() + 4; keyframe < values.end(); keyframe += 4)
        if (std::inner_product(keyframe, keyframe + 4, keyframe - 4, 0.0) < 0)
            std::transform(keyframe, keyframe + 4, keyframe, std::negate());
}

// Resamples along a spline. New keyframes on the straight lines between the old would cut each corner, and the engine
// would cut it again. The spline ends at each jump, and a keyframe within the jump holds the pose from before it.
Channel resampled(Channel channel, const Resampling& resampling) {
    if (resampling.fps == 0) return channel;
    Channel result{channel.property, channel.target, Interpolation::linear, {}, {}};
    const std::vector<float>& times = channel.times;
    std::vector<double> value;
    for (size_t first = 0, last = 0; last < times.size(); ++last) {
        if (last + 1 < times.size() && !std::ranges::binary_search(resampling.jumps, times[last])) continue;
        const size_t done = result.times.size();
        result.times.push_back(times[first]);
        add_times_between(times[first], times[last], resampling.fps, result.times);
        if (last > first) result.times.push_back(times[last]);
        if (last + 1 < times.size()) add_times_between(times[last], times[last + 1], resampling.fps, result.times);

        const Channel spline = spline_through(channel, std::exchange(first, last + 1), last);
        for (const float time : std::span(result.times).subspan(done)) {
            sample(spline, time, value);
            const double norm = channel.property == Property::rotation
                                    ? std::sqrt(std::inner_product(value.begin(), value.end(), value.begin(), 0.0))
                                    : 1;
            for (const double number : value) result.values.push_back(float(number / norm));
        }
    }
    if (channel.property == Property::rotation) keep_signs(result.values);
    if (channel.property == Property::scale) keep_scale_signs(channel, result);
    return result;
}

void keep_scale_signs(const Channel& before, Channel& after) {
    for (size_t axis = 0; axis < 3; ++axis) {
        float least = INFINITY;
        for (size_t i = axis; i < before.values.size(); i += 3) least = std::min(least, before.values[i]);
        for (size_t i = axis; i < after.values.size() && least > 0; i += 3)
            after.values[i] = std::max(after.values[i], std::min(least, least_bone_scale));
    }
}

Resampling resampling_of(const SourceClip& clip, double fps) {
    Resampling resampling{fps};
    for (const uint32_t frame : clip.jumps) resampling.jumps.push_back(float(double(frame) / clip.fps));
    return resampling;
}

void add_keyframes(Clip& clip, uint32_t node, std::span<const float> times, std::span<const Trs> keyframes,
                   const Freedoms& freedoms, const Resampling& resampling) {
    const auto channel = [&](Property property) {
        return Channel{property, node, Interpolation::linear, {times.begin(), times.end()}, {}};
    };
    std::array channels{channel(Property::translation), channel(Property::rotation), channel(Property::scale)};
    for (const Trs& keyframe : keyframes) {
        const Vec3f t = as<float>(keyframe.translation), s = as<float>(keyframe.scale);
        const Quaternion<double>& q = keyframe.rotation;
        channels[0].values.insert(channels[0].values.end(), {t.x, t.y, t.z});
        channels[1].values.insert(channels[1].values.end(), {float(q.x), float(q.y), float(q.z), float(q.w)});
        channels[2].values.insert(channels[2].values.end(), {s.x, s.y, s.z});
    }
    keep_signs(channels[1].values);
    const std::array is_free{freedoms.translation, freedoms.rotation, freedoms.scale};
    for (size_t i = 0; i < channels.size(); ++i)
        if (is_free[i]) clip.channels.push_back(resampled(std::move(channels[i]), resampling));
}

std::vector<uint32_t> keyframes_of(const Problem& problem, uint32_t every) {
    std::vector<uint32_t> keyframes;
    uint32_t frame = 0;
    for (const SourceClip& clip : problem.clips) {
        const auto jumps_after = [&](size_t i) { return std::ranges::binary_search(clip.jumps, i); };
        for (size_t i = 0; i < clip.frames.size(); ++i, ++frame)
            if (i % every == 0 || i + 1 == clip.frames.size() || jumps_after(i) || jumps_after(i - 1))
                keyframes.push_back(frame);
    }
    return keyframes;
}

std::vector<std::vector<float>> keyframe_times(const Problem& problem, uint32_t every) {
    std::vector<std::vector<float>> times(problem.clips.size());
    for (const uint32_t keyframe : keyframes_of(problem, every)) {
        const auto [clip, frame] = problem.place_of(keyframe);
        times[clip].push_back(float(double(frame) / problem.clips[clip].fps));
    }
    return times;
}

} // namespace bw
