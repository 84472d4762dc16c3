#pragma once

#include <span>
#include <vector>

#include "model/model.hpp"
#include "model/problem.hpp"
#include "skeleton/bone.hpp"

namespace bw {

/// Flips the signs of quaternions in a row, so that none points away from the one before it.
void keep_signs(std::vector<float>& values);

/// Keyframes at another rate, and at the last time.
struct Resampling {
    double fps = 0;             ///< zero for none
    std::vector<float> jumps{}; ///< the times of the keyframes that a teleport follows; they and the next are kept
};

Resampling resampling_of(const SourceClip& clip, double fps);

/// Of a linear channel.
Channel resampled(Channel channel, const Resampling& resampling);

/// A curve through a bone's scale can overshoot past zero, which would turn its skin inside out. This keeps each axis
/// above zero if it was so `before`.
void keep_scale_signs(const Channel& before, Channel& after);

/// Adds a channel to the clip for each of a node's freedoms. No rotation flips its sign against the keyframe before.
void add_keyframes(Clip& clip, uint32_t node, std::span<const float> times, std::span<const Trs> keyframes,
                   const Freedoms& freedoms, const Resampling& resampling = {});

/// The frames that get keyframes, counted over all clips: every Nth of each, its last, and both sides of a jump.
std::vector<uint32_t> keyframes_of(const Problem& problem, uint32_t every);

/// Their times, clip by clip.
std::vector<std::vector<float>> keyframe_times(const Problem& problem, uint32_t every);

} // namespace bw
