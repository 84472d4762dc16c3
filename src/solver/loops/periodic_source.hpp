// Makes a clip's vertices loop before it is solved, so that the bones and weights are fitted to the loop itself.
#pragma once

#include "core/lists.hpp"
#include "model/frames.hpp"
#include "skeleton/loop.hpp"

namespace bw {

/// At a moment of the clip, the matrix into the world of each bone whose motion is given. The seam is closed in the
/// first one's space, so that root motion stays. With none, it is closed in the world.
using GivenBones = std::function<std::vector<Affine<double>>(double seconds)>;

/// An edit for each of the clip's frames. Vertices that follow a given bone stay as they are.
///
/// It is empty where moving each vertex in a straight line would spoil the shape: where rigid pieces would bend, or
/// skin would collapse because it has turned far. Blending the bones' keyframes does better there.
std::vector<Frames::Edit> loop_edits(const Frames& clip, const Lists& faces, const LoopTiming& timing,
                                     const GivenBones& given);

} // namespace bw
