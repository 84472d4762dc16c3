#include "skeleton/baked_clips.hpp"

#include <algorithm>
#include <array>

#include "core/units.hpp"
#include "skeleton/keyframe_reduction.hpp"
#include "skeleton/keyframes.hpp"
#include "skeleton/loop.hpp"

namespace bw {
namespace {

/// Of a tolerance, what is left when the keyframes have been rounded.
constexpr double for_rounding = 0.999;

float loop_end(const BakedModel& baked, const Clip& clip, double fps) {
    constexpr double same_frame = 0.015;
    float others = 0;
    for (const Channel& channel : clip.channels)
        if (!baked.owns(channel)) others = std::max(others, channel.times.back());
    return (clip.duration() - others) * fps < same_frame ? others : float(clip.duration());
}

size_t own_keyframes(const BakedModel& baked) {
    size_t keyframes = 0;
    for (const std::vector<uint32_t>* clips : {&baked.pairing.clips, &baked.driven_clips})
        for (const uint32_t clip : *clips)
            for (const Channel& channel : baked.model.clips[clip].channels)
                keyframes += baked.owns(channel) ? channel.times.size() : 0;
    return keyframes;
}

} // namespace

void close_loops(BakedModel& baked, const Problem& problem, const KeyframeOptions& options) {
    for (size_t c = 0; c < problem.clips.size(); ++c) {
        Clip& clip = baked.model.clips[baked.pairing.clips[c]];
        const float end = loop_end(baked, clip, problem.clips[c].fps);
        const double blend = options.loop_seconds > 0 ? options.loop_seconds : usual_blend_seconds(end);
        std::vector<Channel*> moving;
        for (Channel& channel : clip.channels) {
            if (!baked.owns(channel) || channel.times.size() == 1) continue;
            require(channel.times.size() >= least_loop_keyframes, "loop_too_short",
                    "the clip \"{clip}\" has {keyframes} keys, and [a loop](loop) needs at least {least}", clip.name,
                    channel.times.size(), least_loop_keyframes);
            moving.push_back(&channel);
        }
        close_loop(moving, {end, blend, problem.clips[c].fps, options.fps});
    }
}

ReductionReport reduce_baked_keyframes(BakedModel& baked, const Problem& problem, const KeyframeOptions& options,
                                       const Progress& progress) {
    constexpr size_t kept_in_loops = 2; // at each end: a loop's first and last steps are what make its speeds agree
    const size_t before = own_keyframes(baked);
    const double tolerance = for_rounding * options.tolerance_mm / mm_per_unit;
    const size_t solved = problem.clips.size(), all = solved + baked.driven_clips.size();
    for (size_t c = 0; c < solved; ++c) {
        progress.report(double(c) / double(all));
        std::vector<double> moments;
        while (moments.size() < problem.clips[c].frames.size())
            moments.push_back(double(moments.size()) / problem.clips[c].fps);
        reduce_keyframes(baked.model, baked.pairing.clips[c],
                         {baked.keyed, moments, tolerance, options.loop ? kept_in_loops : 1}, progress);
    }
    for (size_t c = solved; c < all; ++c) {
        progress.report(double(c) / double(all));
        reduce_keyframes(baked.model, baked.driven_clips[c - solved], {baked.keyed, {}, tolerance, kept_in_loops},
                         progress);
    }
    return {options.tolerance_mm, own_keyframes(baked), before};
}

void hold_still_on_neutral(BakedModel& baked) {
    for (Channel& channel : baked.model.clips.front().channels) {
        const auto& [t, q, scale] = baked.model.nodes[channel.target].rest;
        if (channel.property == Property::translation) {
            std::ranges::copy(std::array{float(t.x), float(t.y), float(t.z)}, channel.values.begin());
        } else {
            std::ranges::copy(std::array{float(q.x), float(q.y), float(q.z), float(q.w)}, channel.values.begin());
            keep_signs(channel.values);
        }
    }
}

} // namespace bw
