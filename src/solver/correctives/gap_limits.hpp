// The guarantee of Correctives: on no frame of the clips is the worst gap larger than with plain skinning.
#pragma once

#include "solver/correctives/shapes.hpp"

namespace bw {

/// The sum of the squared gaps on the clips.
struct LimitedError {
    double before = 0, after = 0;
};

/// Plays the shape keys through their drivers on every frame, fitted or not, and changes the offsets of each point that
/// is ever further off than plain skinning's worst on that frame, by more than `rounding`. Only the points that shape
/// keys move count towards that worst gap, so it holds for those alone as well as for all.
LimitedError limit_gaps(const FitTask& task, const Reference& reference, std::vector<Corrective>& correctives,
                        float rounding, const Progress& progress);

/// The most that it holds of the points' frames at a time, in bytes.
double gap_limit_bytes(const TrainingSet& training, std::span<const Patch> patches);

} // namespace bw
