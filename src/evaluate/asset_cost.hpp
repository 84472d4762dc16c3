// What a bake adds to a game. Bytes are as glTF stores them, without UVs, colours, or the copies of vertices at their
// seams.
#pragma once

#include "skeleton/baked_model.hpp"

namespace bw {

struct AssetCost {
    size_t detail_keys = 0;
    uint64_t mesh_bytes = 0;      ///< with the detail keys
    uint64_t detail_bytes = 0;    ///< those alone
    uint64_t animation_bytes = 0; ///< of the bake's channels, in every clip
};

/// Of the source's mesh, and of the target meshes with these places in the model.
AssetCost cost_of(const BakedModel& baked, std::span<const size_t> target_meshes);

} // namespace bw
