// Holds the shape keys back where they would do harm: on the frames of the clips, and in poses that the fit did not
// see.
#pragma once

#include "solver/correctives/shapes.hpp"

namespace bw {

/// The sum of the squared gaps on the clips.
struct LimitedError {
    double before = 0, after = 0;
};

/// Plays the shape keys through their drivers, and changes the offsets of each point that is ever over its limit by
/// more than `rounding`.
///
/// On every frame, fitted or not, the limit is plain skinning's worst gap. Only the points that shape keys move count
/// towards that, so it holds for those alone as well as for all. A validation pose bends all joints at once, so there
/// only the skin near the point counts.
LimitedError limit_gaps(const FitTask& task, const Reference& reference, std::vector<Corrective>& correctives,
                        float rounding, const Progress& progress);

/// The most that it holds of the points' poses at a time, in bytes.
double gap_limit_bytes(const TrainingSet& training, std::span<const Patch> patches);

} // namespace bw
