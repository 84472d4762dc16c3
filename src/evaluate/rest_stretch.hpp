#pragma once

#include "backend/accelerator.hpp"
#include "core/threads.hpp"
#include "model/problem.hpp"

namespace bw {

/// The factor by which the bind mesh's edges lie outside the lengths that they have in the source, at the
/// 99th percentile: one for a mesh of the source, and more for a crumpled one.
double rest_stretch(const Problem& problem, Frames& frames, std::span<const Vec3f> bind_mesh, Threads& threads,
                    Accelerator* accelerator);

} // namespace bw
