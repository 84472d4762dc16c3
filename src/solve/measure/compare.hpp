#pragma once

#include "core/problem.hpp"
#include "report/report.hpp"
#include "solve/options.hpp"

namespace bw {

/// The gaps between two vertex animations of one mesh, clip by clip and frame by frame.
Report compare(const Problem& source, const Problem& played, Threads& threads, const Progress& progress);

} // namespace bw
