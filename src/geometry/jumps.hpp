// What a source's steps from frame to frame show.
#pragma once

#include "model/problem.hpp"

namespace bw {

/// For each clip, the frames after which some of the mesh teleports. `size` is the mesh's.
std::vector<std::vector<uint32_t>> find_jumps(const Problem& problem, Frames& frames, float size);

/// Whether any vertex is ever further than `tolerance` from where it is on the first frame.
bool anything_moves(Frames& frames, float tolerance);

} // namespace bw
