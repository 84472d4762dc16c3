// Plays a model on the source's frames, and measures the gaps between them.
#pragma once

#include "core/progress.hpp"
#include "core/threads.hpp"
#include "evaluate/report.hpp"
#include "model/pairing.hpp"

namespace bw {

class Accelerator;

/// Plays the model on every frame of the problem, and compares. `with_surface` adds the angles and the stretch.
/// An accelerator does that in place of the threads.
Report measure(const Problem& problem, Frames& frames, const Model& model, const Pairing& pairing, bool with_surface,
               Threads& threads, const Progress& progress, Accelerator* accelerator = nullptr);

/// Sets the report's `bones` and `influences`.
void count_bones(const Model& model, std::span<const uint32_t> meshes, Report& report);

/// How many frames are measured at once.
size_t measure_workers(size_t vertices, size_t threads);

} // namespace bw
