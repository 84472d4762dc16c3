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

size_t own_keyframes(const BakedModel& baked) {
    size_t keyframes = 0;
    for (const std::vector<uint32_t>* clips : {&baked.pairing.clips, &baked.driven_clips})
        for (const uint32_t clip : *clips)
            for (const Channel& channel : baked.model.clips[clip].channels)
                keyframes += baked.owns(channel) ? channel.times.size() : 0;
    return keyframes;
}

} // namespace

LoopTiming loop_timing(const SourceClip& source, double given_seconds, const KeyframeOptions& options) {
    constexpr double same_frame = 0.015;
    const double own_seconds = double(source.frames.size() - 1) / source.fps;
    const auto end = float((own_seconds - given_seconds) * source.fps < same_frame ? given_seconds : own_seconds);
    const double blend = options.loop_seconds > 0 ? options.loop_seconds : usual_blend_seconds(end);
    return {end, blend, source.fps, options.fps, source.rounding_seconds, !source.is_periodic};
}

void close_loops(BakedModel& baked, const Problem& problem, const KeyframeOptions& options) {
    for (size_t c = 0; c < problem.clips.size(); ++c) {
        if (!problem.clips[c].loops) continue;
        Clip& clip = baked.model.clips[baked.pairing.clips[c]];
        float given_seconds = 0;
        for (const Channel& channel : clip.channels)
            if (!baked.owns(channel)) given_seconds = std::max(given_seconds, channel.times.back());
        std::vector<Channel*> moving;
        for (Channel& channel : clip.channels) {
            if (!baked.owns(channel) || channel.times.size() == 1) continue;
            require(channel.times.size() >= least_loop_keyframes, "loop_too_short",
                    "the clip \"{clip}\" has {keyframes} keys, and [a loop](loop) needs at least {least}", clip.name,
                    channel.times.size(), least_loop_keyframes);
            moving.push_back(&channel);
        }
        close_loop(moving, loop_timing(problem.clips[c], given_seconds, options));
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
                         {baked.keyed, baked.detailed, moments, tolerance, problem.clips[c].loops ? kept_in_loops : 1},
                         progress);
    }
    for (size_t c = solved; c < all; ++c) {
        progress.report(double(c) / double(all));
        reduce_keyframes(baked.model, baked.driven_clips[c - solved],
                         {baked.keyed, baked.detailed, {}, tolerance, kept_in_loops}, progress);
    }
    return {options.tolerance_mm, own_keyframes(baked), before};
}

void hold_still_on_neutral(BakedModel& baked) {
    for (Channel& channel : baked.model.clips.front().channels) {
        const auto& [t, q, scale] = baked.model.nodes[channel.target].rest;
        if (channel.property == Property::translation) {
            std::ranges::copy(std::array{float(t.x), float(t.y), float(t.z)}, channel.values.begin());
        } else if (channel.property == Property::scale) {
            std::ranges::copy(std::array{float(scale.x), float(scale.y), float(scale.z)}, channel.values.begin());
        } else {
            std::ranges::copy(std::array{float(q.x), float(q.y), float(q.z), float(q.w)}, channel.values.begin());
            keep_signs(channel.values);
        }
    }
}

} // namespace bw
