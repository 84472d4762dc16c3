#pragma once

#include "backend/accelerator.hpp"
#include "evaluate/measure.hpp"

namespace bw {

/// The figures of each frame, from an accelerator. Only the sampling of the clips stays on the host.
Measured measure_on(Accelerator& accelerator, const Problem& problem, Frames& frames, const Model& model,
                    const Pairing& pairing, bool with_surface, const Progress& progress);

} // namespace bw
