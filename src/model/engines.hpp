#pragma once

#include <array>
#include <cstdint>

#include "model/skin.hpp"

namespace bw {

/// What an engine does to a skin. Solving within these limits leaves its importer nothing to change.
struct Engine {
    const char* name;
    uint32_t influences;      ///< bones per vertex with its default settings
    uint32_t most_influences; ///< and with any
    uint32_t rounding;        ///< weights are stored as multiples of one over this; zero for floats
    float least_weight;
    float least_offset = 0;          ///< in metres: its importer drops the shorter ones from a morph target
    bool unit_morph_normals = false; ///< it stores a morph target's normals as directions, and not as offsets
    uint32_t morph_bytes = 24;       ///< in memory, for a vertex of a morph target
    bool sparse_morphs = false;      ///< it holds only the vertices that a morph target moves
};

/// Blender's glTF exporter drops weights up to 0.0001. This is above that even after rounding to 16 bits.
constexpr float least_portable_weight = 1.2e-4F;

/// In the order of `bw_engine`.
inline constexpr std::array<Engine, 6> engines{{
    {"custom", 4, max_influences, 0, least_portable_weight},
    {"unity", 4, max_influences, 0, 1.001e-3F, 0, false, 40, true},            // its importer drops weights under 0.001
    {"unreal", 8, max_influences, 255, 0.5F / 255, 0.16e-3F, false, 28, true}, // its threshold is 0.15 mm by default
    {"godot", 4, 8, 65535, least_portable_weight, 0, true, 20},
    {"roblox", 4, 4, 0, least_portable_weight},
    {"rigid", 1, 1, 0, least_portable_weight},
}};

/// Sorts a vertex's weights, drops those that are too light, and rounds the others.
inline void store_as(const Engine& engine, std::vector<Influence>& influences) {
    sort_by_weight(influences);
    while (influences.back().weight < engine.least_weight) influences.pop_back();
    normalize(influences);
    if (engine.rounding != 0) round_weights(influences, engine.rounding);
    while (influences.back().weight == 0) influences.pop_back();
}

} // namespace bw
