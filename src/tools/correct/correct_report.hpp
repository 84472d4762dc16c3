#pragma once

#include "solver/correctives/prune.hpp"
#include "solver/correctives/shapes.hpp"
#include "tools/correct/correct_job.hpp"

namespace bw {

/// Measures the clips with the correctives and without them, and says what they cost. `corrected` has them as shapes.
Report report_correctives(const CorrectJob& job, std::span<const Corrective> correctives, const Ranking& ranking,
                          const Model& corrected, const Progress& progress);

/// Measures the clips with plain skinning, and lists the joints.
Report report_joints(const CorrectJob& job, const Progress& progress);

} // namespace bw
