#pragma once

#include "io/library.hpp"

/// A tube of quads on three bones. Its clip bends the second by a right angle, and twists the third by as much.
bw::io::ModelHandle arm(uint32_t rings, uint32_t sides);

/// The Delta Mush of an arm's clip, as a target for correctives.
bw::io::ProblemHandle smoothed_flex(const bw_model* arm, uint32_t fps);
