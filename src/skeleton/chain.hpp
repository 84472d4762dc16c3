// A chain: bones in a row, each of which hangs from the one before and only rotates.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/math.hpp"

namespace bw {

enum class Side { none, left, right };

/// As a solve lays it out, in unit space.
struct Chain {
    uint32_t parent = 0;       ///< the solve's bone that it hangs from
    uint32_t first_bone = 0;   ///< its own are the solve's from this one on
    std::vector<Vec3f> joints; ///< each bone's head, and then the last one's tail
    Vec3f facing{};            ///< the side of the cloth that its bones' Z axes point to
    Side side = Side::none;    ///< if it has a mirror image
    std::string place{};       ///< such as "Front2"; the same as its mirror image's

    [[nodiscard]] size_t bones() const { return joints.size() - 1; }
};

/// As a model has it.
struct ChainNodes {
    std::string name;
    uint32_t first; ///< its bones are the nodes from this one on
    uint32_t bones;
    uint32_t end; ///< the node at the last one's tail
};

} // namespace bw
