// Plays a model on the source's frames, and measures the gaps between them.
#pragma once

#include "backend/machine.hpp"
#include "evaluate/report.hpp"
#include "model/pairing.hpp"

namespace bw {

/// Plays the model on every frame of the problem, and compares. `with_surface` adds the angles and the stretch.
Report measure(const Problem& problem, Frames& frames, const Model& model, const Pairing& pairing, bool with_surface,
               const Machine& machine, const Progress& progress);

/// The gaps alone.
Gaps measure_gaps(const Problem& problem, Frames& frames, const Model& model, const Pairing& pairing,
                  const Machine& machine, const Progress& progress);

/// Sets the report's `bones` and `influences`.
void count_bones(const Model& model, std::span<const uint32_t> meshes, Report& report);

} // namespace bw
