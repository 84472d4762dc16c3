// What is done to a bake's keys once they are solved.
#pragma once

#include "solve/bake/baked.hpp"
#include "solve/options.hpp"

namespace bw {

/// Each paired clip then ends as it begins. One that has other channels, as a rig's has, keeps their length.
void close_loops(Baked& baked, const Problem& problem, const KeyOptions& options);

ReductionFacts drop_keys(Baked& baked, const Problem& problem, const KeyOptions& options, const Progress& progress);

} // namespace bw
