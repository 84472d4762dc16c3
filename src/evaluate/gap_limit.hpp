#pragma once

#include "evaluate/report.hpp"

namespace bw {

/// Adds the note `worst_gap_above_limit` if the result's worst gap, or that of one of its target meshes, is larger.
void check_gap_limit(Report& report, double limit_mm);

} // namespace bw
