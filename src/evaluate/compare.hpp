#pragma once

#include "backend/machine.hpp"
#include "core/progress.hpp"
#include "evaluate/report.hpp"
#include "model/problem.hpp"

namespace bw {

/// The gaps between two vertex animations of one mesh, clip by clip and frame by frame.
Report compare(const Problem& source, const Problem& played, Threads& threads, const Progress& progress);

} // namespace bw
