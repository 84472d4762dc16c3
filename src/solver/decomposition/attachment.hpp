// Where a garment hangs on a rig: at its pins, and where it lies around a part of the body, as a sleeve does. A
// skin-tight one is held everywhere.
#pragma once

#include "solver/decomposition/pins.hpp"
#include "solver/decomposition/rig_body.hpp"

namespace bw {

/// A sample's points on some of a motion's frames, in unit space.
struct SampleMotion {
    std::vector<uint32_t> frames;
    std::vector<std::vector<Vec3f>> positions; ///< for each of those
};

/// How well the rig's bones alone carry each point of the surface.
struct RigFit {
    Skin skin;
    std::vector<Vec3f> rest;
    std::vector<float> worst; ///< squared gap
};

/// All but the last are for each region of a sample.
struct Attachment {
    Lists neighbours;            ///< the sample's, and links from loose pieces such as buttons to the cloth under them
    std::vector<uint8_t> held;   ///< whether the rig carries it
    std::vector<uint8_t> hangs;  ///< whether cloth joins it to a region that stays on the body
    std::vector<float> distance; ///< along the cloth from the nearest held region
    Skin skin;                   ///< the held regions' weights on the rig, spread smoothly over the others

    /// Flags the rig's bones that hold no cloth, and that little of it stays on. Some weight on one gains next to
    /// nothing in the clips that are solved, and in any other it drags the cloth after a leg. May be empty.
    std::vector<uint8_t> unrelated_bones{};
};

Attachment find_attachment(const Sample& sample, const SampleMotion& moving, const RigFit& rig_fit, const Pins& pins,
                           const RigBody& body, size_t bones);

} // namespace bw
