// A bone of a solve: its node, its parent, its role, and what its keyframes may change.
#pragma once

#include <cstdint>
#include <optional>

namespace bw {

enum class BoneRole {
    solved, ///< its motion is solved, in the world
    fixed,  ///< a character's own, whose keyframes stay as they are
    locked, ///< it keeps its motion in the world, so it gets new keyframes if a bone above it is solved
    helper  ///< added to a character's skin, and solved in its parent's space, one pose at a time
};

/// What a bone's keyframes may change, in its parent's space.
struct Freedoms {
    bool rotation = false;
    bool translation = false;
    bool scale = false;
};

constexpr Freedoms rigid_freedoms{true, true, false};

/// For a bone under a character's, which may have to undo its parent's scale to stay rigid in the world.
constexpr Freedoms all_freedoms{true, true, true};

/// A node that takes part in a solve.
struct Bone {
    uint32_t node;
    std::optional<uint32_t> parent; ///< the node that it hangs from
    BoneRole role;
    Freedoms freedoms;
};

} // namespace bw
