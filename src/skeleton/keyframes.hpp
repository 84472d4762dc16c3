#pragma once

#include <span>
#include <vector>

#include "model/model.hpp"
#include "model/problem.hpp"
#include "skeleton/bone.hpp"

namespace bw {

/// Flips the signs of quaternions in a row, so that none points away from the one before it.
void keep_signs(std::vector<float>& values);

/// Adds a channel to the clip for each of a node's freedoms. With `fps` above zero they are resampled at that rate, and
/// at the last time. No rotation flips its sign against the keyframe before.
void add_keyframes(Clip& clip, uint32_t node, std::span<const float> times, std::span<const Trs> keyframes,
                   const Freedoms& freedoms, double fps = 0);

/// The frames that get keyframes, counted over all clips: every Nth of each, and its last.
std::vector<uint32_t> keyframes_of(const Problem& problem, uint32_t every);

/// Their times, clip by clip.
std::vector<std::vector<float>> keyframe_times(const Problem& problem, uint32_t every);

} // namespace bw
