#pragma once

#include "solver/correctives/shapes.hpp"
#include "tools/correct/correct_job.hpp"

namespace bw {

/// Measures the clips with the correctives and without them. `tool` is the report's name for the job.
Report report_correctives(const CorrectJob& job, const char* tool, std::span<const Corrective> correctives,
                          const Progress& progress);

} // namespace bw
