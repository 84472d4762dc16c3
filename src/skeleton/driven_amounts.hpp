// Writes a driver table's amounts into clips, for players that have no driver.
#pragma once

#include "core/progress.hpp"
#include "core/threads.hpp"
#include "model/drivers.hpp"
#include "model/play.hpp"

namespace bw {

/// Whether the keyframes of a rotation are followed even where they are no denser than the frames. On a clip with
/// another rate, that almost doubles the keyframes, and matters only between two frames.
enum class FollowedKeyframes { all, denser_than_frames };

/// The keyframe times for a channel that depends on these nodes' rotations and on the shapes' amounts: their own
/// keyframes, a moment just before each of their steps, and every frame.
std::vector<float> following_times(const Clip& clip, std::span<const uint32_t> nodes, double fps,
                                   FollowedKeyframes followed = FollowedKeyframes::all);

/// Gives each clip a channel of amounts for each mesh that has one of the model's driven shapes, with keyframes at
/// the following times. The mesh's other shapes play as they did.
void key_amounts(Model& corrected, double fps, FollowedKeyframes followed, Threads& threads, const Progress& progress);

/// Fits a channel of amounts to a mesh with more shapes, which stay at their own amounts.
void extend_amounts(Channel& amounts, const Mesh& mesh);

} // namespace bw
