// Shape keys as bones: a problem whose frame 0 is the neutral, and whose other frames are one shape each.
#pragma once

#include "evaluate/measure.hpp"

namespace bw {

/// Plays seeded mixes of the shapes with the bones, against the sum of the shapes' own offsets.
FaceReport measure_mixes(const Problem& problem, const Frames& frames, const Model& model, const Pairing& pairing,
                         Threads& threads, const Progress& progress);

} // namespace bw
