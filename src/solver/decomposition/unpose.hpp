// A garment is simulated on a moving character, but must be bound in the character's rest pose.
#pragma once

#include "solver/decomposition/hold.hpp"
#include "solver/decomposition/rig_body.hpp"

namespace bw {

struct Unposed {
    Pins pins;
    std::vector<uint32_t> anchors; ///< as in `Decomposition`
    Hold hold;
};

/// Finds the points that the rig's bones carry alone, beside those that are `pinned` to it in any case. Unless the
/// rest pose is to be kept, replaces the motion's with the source as it would lie on the rig at rest.
Unposed unpose(Motion& motion, const Samples& samples, std::span<const uint8_t> pinned, const RigBody& body,
               const SolveOptions& options, size_t batch_points, const Machine& machine, const Progress& progress);

} // namespace bw
