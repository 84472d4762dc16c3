// Whether the bones that a bake is given, and does not solve, loop in a clip.
#pragma once

#include "skeleton/skeleton.hpp"

namespace bw {

/// The nodes of the skeleton's fixed and locked bones, each after those above it.
std::vector<uint32_t> given_nodes(const Skeleton& skeleton);

/// `clip` is one of the problem's. The skeleton must have such a bone.
bool given_bones_loop(const Problem& problem, const Skeleton& skeleton, size_t clip);

/// The length of that clip's channels that the bake leaves as they are.
double given_seconds(const Skeleton& skeleton, size_t clip);

} // namespace bw
