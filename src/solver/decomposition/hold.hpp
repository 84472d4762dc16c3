// Where a mesh is held, so that chains can hang from there.
#pragma once

#include "solver/decomposition/pins.hpp"

namespace bw {

enum class Held : uint8_t { no, closely, pinned };

/// For each point of a surface.
struct Hold {
    std::vector<Held> held;
    std::vector<uint32_t> bones; ///< the given bone that carries it, if it is held
};

Hold hold_of(const Pins& pins, size_t points);

struct FoundPins {
    std::vector<uint8_t> pinned; ///< flags of the surface's points
    bool are_rigid;              ///< else the mesh has no such part, and these are only its calmest
};

/// For a mesh with no rig and no pins: the points that stay still, or else the largest part that moves rigidly.
FoundPins find_pins(const Motion& motion, const Surface& surface);

} // namespace bw
