// The search for the fewest bones that keep the worst gap within a limit. One solve gains and loses bones as it goes.
#pragma once

#include "solve/decompose/decompose.hpp"
#include "solve/decompose/polish.hpp"

namespace bw {

/// The bones that such a solve is drafted with.
uint32_t first_bones(const SolveOptions& options, const Shells& shells);

/// Goes on from a draft, up to the options' bones. `conclude` completes a solution. If even the most
/// bones miss the limit, this gives the closest of those that were judged.
Decomposition grow(Draft draft, const Workbench& bench, const std::function<Decomposition(Solution)>& conclude,
                   const Guidance& guidance, const Progress& progress);

} // namespace bw
