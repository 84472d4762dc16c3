// Plays a model on the source's frames, and measures the gaps between them.
#pragma once

#include "backend/machine.hpp"
#include "evaluate/report.hpp"
#include "model/pairing.hpp"

namespace bw {

/// A model whose meshes and clips go with the problem's.
struct PairedModel {
    const Model& model;
    const Pairing& pairing;
    std::span<const ModelPose* const> poses{}; ///< on each frame, if they are known already
};

/// What is measured besides a model's gaps.
struct MeasureOptions {
    bool with_surface = false;             ///< the angles and the stretch
    const PairedModel* baseline = nullptr; ///< its gaps go to the report's `solve`
    const PairedModel* source = nullptr;   ///< if the frames are this model's own motion
};

/// Plays the model on every frame of the problem, and compares.
Report measure(const Problem& problem, Frames& frames, const PairedModel& result, const MeasureOptions& options,
               const Machine& machine, const Progress& progress);

/// The gaps alone.
Gaps measure_gaps(const Problem& problem, Frames& frames, const Model& model, const Pairing& pairing,
                  const Machine& machine, const Progress& progress);

/// Sets the report's `bones` and `influences`.
void count_bones(const Model& model, std::span<const uint32_t> meshes, Report& report);

} // namespace bw
