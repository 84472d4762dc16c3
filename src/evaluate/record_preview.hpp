// Plays again what a job has measured, for its report's page.
#pragma once

#include "evaluate/measure.hpp"
#include "evaluate/preview.hpp"

namespace bw {

/// The polygons of these meshes, whose vertices are numbered mesh after mesh.
Lists faces_of(const Model& model, std::span<const uint32_t> meshes);

/// Give it what `measure` was given. `models` are the result and perhaps its baseline. Empty unless the machine asks
/// for a preview.
std::string preview_of(const Problem& problem, const Frames& frames, const std::vector<const Model*>& models,
                       const Pairing& pairing, const Report& report, const Machine& machine, const Progress& progress,
                       double unit_mm = mm_per_unit);

/// The same after `compare`.
std::string preview_of(const Problem& source, const Problem& played, const Report& report, const Machine& machine,
                       const Progress& progress);

} // namespace bw
