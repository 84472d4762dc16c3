#pragma once

#include "tools/bake/bake_job.hpp"

namespace bw {

/// Measures the result and the quick method, and notes where the result falls short of what was asked for.
Report report_bake(BakeJob& job, BakeResult& result, const Progress& progress);

} // namespace bw
