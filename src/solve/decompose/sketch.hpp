#pragma once

#include <vector>

#include <Eigen/Core>

#include "solve/survey.hpp"

namespace bw {

/// A vertex's whole path in a few numbers: vertices that are near and move alike have near sketches.
///
/// The first three are its rest position. The next twelve are its offset from there, summed over the frames
/// with each of the motion's four principal curves over time. The last is zero.
using Sketch = Eigen::Array<float, 16, 1>;

std::vector<Sketch> sketch_vertices(Motion& motion, Threads& threads);

/// Scales the motion's part of the sketches to count as much as the place's. A small part that moves on a
/// large one that does not then gets its share of the samples.
void balance(std::vector<Sketch>& sketches, float exact_error);

} // namespace bw
