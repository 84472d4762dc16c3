// A bake's start: which of its meshes, bones and clips take part, and how they were bound.
#pragma once

#include "skeleton/skeleton.hpp"

namespace bw {

/// The skeleton of a problem that has a start. Its model is the start's, with an empty clip for each of the problem's
/// that it lacks.
Skeleton skeleton_of_start(const Problem& problem, Notes& notes);

/// Those of the paired meshes that have weights of their own.
std::vector<uint32_t> meshes_with_weights(const Skeleton& skeleton);

} // namespace bw
