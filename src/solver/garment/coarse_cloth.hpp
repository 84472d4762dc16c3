// The coarse cloth's parts, with the sizes that the simulations show.
#pragma once

#include "model/garment_driver.hpp"
#include "solver/garment/garment_examples.hpp"

namespace bw {

/// What the search for the cloth's settings needs to know of each particle.
struct ParticleStatistics {
    float share;     ///< of the garment's vertices
    float frequency; ///< in radians a second, of a spring that would keep it as near to its goal as it stayed
    float most_thickness;
};

/// Gives the driver its inputs, outputs, particles, edges, capsules and probes. Their stiffnesses are still to be set.
std::vector<ParticleStatistics> build_cloth(const GarmentTask& task, const ClothLayout& layout,
                                            const GarmentExamples& examples, GarmentDriver& driver);

} // namespace bw
