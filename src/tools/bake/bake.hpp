// Motion to Bones: bones, weights and keyframes for a vertex animation.
#pragma once

#include "solver/options.hpp"
#include "tools/solved.hpp"

namespace bw {

Solved bake(Problem problem, const BakeOptions& options, bool with_report, const Machine& machine,
            const Progress& progress);

} // namespace bw
