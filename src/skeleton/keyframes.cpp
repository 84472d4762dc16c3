#include "skeleton/keyframes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "model/play.hpp"

namespace bw {
namespace {

/// A smooth curve through a channel's keyframes (Catmull-Rom).
Channel spline_through(const Channel& channel) {
    const size_t width = channel.width(), keyframes = channel.times.size();
    Channel spline{channel.property, channel.target, Interpolation::cubic, channel.times,
                   std::vector<float>(3 * keyframes * width)};
    for (size_t keyframe = 0; keyframe < keyframes; ++keyframe) {
        const size_t before = keyframe == 0 ? 0 : keyframe - 1, after = std::min(keyframe + 1, keyframes - 1);
        for (size_t i = 0; i < width; ++i) {
            const float rise = channel.values[after * width + i] - channel.values[before * width + i];
            spline.values[3 * keyframe * width + i] = spline.values[(3 * keyframe + 2) * width + i] =
                ratio(rise, channel.times[after] - channel.times[before]);
            spline.values[(3 * keyframe + 1) * width + i] = channel.values[keyframe * width + i];
        }
    }
    return spline;
}

/// Resamples along a spline. New keyframes on the straight lines between the old would cut each corner, and the engine
/// would cut it again.
Channel resampled(const Channel& channel, double fps) {
    Channel result{channel.property, channel.target, Interpolation::linear, {}, {}};
    const double last = channel.times.back();
    for (size_t keyframe = 0; double(keyframe) < last * fps - 1e-3; ++keyframe)
        result.times.push_back(float(double(keyframe) / fps));
    result.times.push_back(channel.times.back());

    const Channel spline = spline_through(channel);
    std::vector<double> value;
    for (const float time : result.times) {
        sample(spline, time, value);
        const double norm = channel.property == Property::rotation
                                ? std::sqrt(std::inner_product(value.begin(), value.end(), value.begin(), 0.0))
                                : 1;
        for (const double number : value) result.values.push_back(float(number / norm));
    }
    if (channel.property == Property::rotation) keep_signs(result.values);
    return result;
}

} // namespace

void keep_signs(std::vector<float>& values) {
    for (auto keyframe = values.begin() + 4; keyframe < values.end(); keyframe += 4)
        if (std::inner_product(keyframe, keyframe + 4, keyframe - 4, 0.0) < 0)
            std::transform(keyframe, keyframe + 4, keyframe, std::negate());
}

void add_keyframes(Clip& clip, uint32_t node, std::span<const float> times, std::span<const Trs> keyframes,
                   const Freedoms& freedoms, double fps) {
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
        if (is_free[i]) clip.channels.push_back(fps > 0 ? resampled(channels[i], fps) : std::move(channels[i]));
}

std::vector<uint32_t> keyframes_of(const Problem& problem, uint32_t every) {
    std::vector<uint32_t> keyframes;
    uint32_t frame = 0;
    for (const SourceClip& clip : problem.clips)
        for (size_t i = 0; i < clip.frames.size(); ++i, ++frame)
            if (i % every == 0 || i + 1 == clip.frames.size()) keyframes.push_back(frame);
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
