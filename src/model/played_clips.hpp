// A character's clips as frames, for the tools that fit on them.
#pragma once

#include "core/threads.hpp"
#include "model/play.hpp"
#include "model/problem.hpp"

namespace bw {

/// These clips as a vertex animation of all the model's meshes. A frame is played when it is fetched.
Problem played_clips(const Model& model, std::span<const uint32_t> clips, double fps, Threads& threads);

/// The same with frames that cannot be fetched: it only says when they are.
Problem clip_moments(const Model& model, std::span<const uint32_t> clips, double fps);

/// The model at each of a problem's frames. `clips` has the model's clip for each of the problem's.
std::vector<ModelPose> poses_at_frames(const Problem& problem, const Model& model, std::span<const uint32_t> clips,
                                       Threads& threads);

} // namespace bw
