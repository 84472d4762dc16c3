// A rig's body, as the search for a garment's rest pose sees it.
#pragma once

#include "core/threads.hpp"
#include "geometry/capsule.hpp"
#include "skeleton/skeleton.hpp"

namespace bw {

/// Capsules around the character's skin, in unit space.
struct RigBody {
    struct Part {
        uint32_t node;
        Capsule at_rest;
        std::optional<uint32_t> bone; ///< among the motion's given bones
        bool is_limb;                 ///< an arm or a tail, which cloth often passes through
    };
    std::vector<Part> parts;
    Vec3d up{0, 1, 0};

    /// The parts' capsules on one of the motion's frames.
    std::function<std::vector<Capsule>(size_t frame)> posed;
};

/// `frames` are the problem's frames that the motion has. All but `threads` must outlive the result.
RigBody rig_body(const Problem& problem, const Skeleton& skeleton, std::span<const uint32_t> frames,
                 const UnitSpace& space, Threads& threads);

} // namespace bw
