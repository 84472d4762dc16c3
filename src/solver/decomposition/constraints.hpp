// What the artist has decided, as a decomposition sees it.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/math.hpp"
#include "model/skin.hpp"
#include "skeleton/body_axes.hpp"

namespace bw {

struct Decomposition;
struct RigBody;
struct SpringScene;

/// The weights and pivots of the user's start, on the motion's given bones and in unit space.
struct WarmStart {
    Skin skin;                   ///< of each vertex; with no weight where it has none
    std::vector<uint8_t> locked; ///< flags of vertices; may be empty
    std::vector<Vec3f> pivots;   ///< of each bone
    bool animated = false;       ///< whether the free bones' poses are of use as a warm start
};

struct Constraints {
    std::span<const float> importance; ///< of each vertex; may be empty
    std::span<const uint32_t> pinned;  ///< vertices
    const WarmStart* warm_start = nullptr;

    /// The worst gap of a decomposition as it would be written. A solve that has a largest gap to meet needs this.
    std::function<double(Decomposition)> measure_worst_mm;

    const RigBody* body = nullptr;        ///< if the given bones are a rig's
    BodyAxes axes{};                      ///< for chains
    const SpringScene* springs = nullptr; ///< for springs
};

} // namespace bw
