// The search for the settings with which the coarse cloth moves most like the simulations.
#pragma once

#include "core/progress.hpp"
#include "core/threads.hpp"
#include "solver/garment/coarse_cloth.hpp"

namespace bw {

/// Sets the driver's settings, and its particles' stiffness and thickness.
void fit_cloth_settings(const GarmentTask& task, const GarmentExamples& examples,
                        std::span<const ParticleStatistics> statistics, GarmentDriver& driver, Threads& threads,
                        const Progress& progress);

} // namespace bw
