#pragma once

#include <algorithm>

#include "model/problem.hpp"

namespace bw {

/// The numbers of a problem's frames, with its clips in the order that the model has them. A fit that takes its frames
/// so does not depend on the order in which the clips were named. `clips` has the model's for each of the problem's.
inline std::vector<uint32_t> frames_in_model_order(const Problem& problem, std::span<const uint32_t> clips) {
    std::vector<uint32_t> clip_of_frame;
    for (size_t i = 0; i < clips.size(); ++i)
        clip_of_frame.insert(clip_of_frame.end(), problem.clips[i].frames.size(), clips[i]);
    std::vector<uint32_t> frames = first_indices(clip_of_frame.size());
    std::ranges::sort(frames, {}, [&](uint32_t frame) { return std::pair(clip_of_frame[frame], frame); });
    return frames;
}

} // namespace bw
