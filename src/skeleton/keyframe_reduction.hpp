#pragma once

#include "core/progress.hpp"
#include "model/detail_keys.hpp"

namespace bw {

struct Reduction {
    std::span<const uint8_t> nodes;    ///< flags of those whose linear channels may lose keyframes
    std::span<const KeyedMesh> meshes; ///< whose amounts may too
    std::span<const double> moments;   ///< at which the skin is compared, beside the keyframes' own times
    double tolerance;                  ///< in the world's units
    size_t kept_at_ends;               ///< of each channel's first keyframes, and of its last; at least one
};

/// Drops keyframes from one clip, for as long as no vertex of any mesh moves by more than the tolerance.
void reduce_keyframes(Model& model, size_t clip, const Reduction& reduction, const Progress& progress);

} // namespace bw
