// What a result adds to a game. Bytes are as glTF stores them, without UVs, colours, or the copies that a writer makes
// of vertices at their seams.
#pragma once

#include "model/engines.hpp"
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

/// The gaps with the best of that many corrective shape keys.
struct KeyStep {
    size_t shape_keys;
    double typical_mm, rms_mm;
    bool measured; ///< else estimated on a sample
};

struct KeyCost {
    uint64_t shape_bytes = 0;     ///< with the weights, where an engine's limits changed them
    uint64_t animation_bytes = 0; ///< of their amounts, in every clip
    uint64_t memory_bytes = 0;    ///< of the shapes, in the engine
    double mean_active = 0;       ///< how many are on at once
    size_t most_active = 0;
    std::vector<KeyStep> curve{}; ///< by rising shape keys
};

/// The bytes of the shapes that `corrected` has and `character` has not. The other figures are left at zero.
KeyCost bytes_of_correctives(const Model& character, const Model& corrected, const Engine& engine);

} // namespace bw
