#pragma once

#include "core/accelerator.hpp"
#include "solve/measure/measure.hpp"

namespace bw {

/// The figures of each frame, from an accelerator. Only the sampling of the clips stays on the host.
Measured measure_on(Accelerator& accelerator, const Problem& problem, Frames& frames, const Model& model,
                    const Pairing& pairing, bool with_looks, const Progress& progress);

} // namespace bw
