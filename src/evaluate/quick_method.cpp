#include "evaluate/quick_method.hpp"

#include <algorithm>

namespace bw {
namespace {

constexpr size_t vertices_per_tile = 4096;

/// Farthest-point sampling: picks a vertex for each bone, as far as can be from those before. Leaves in `skin` each
/// vertex's nearest bones, with inverse squared distances for weights.
std::vector<uint32_t> pick_bone_vertices(std::span<const Vec3f> rest, size_t count, Skin& skin, Threads& threads) {
    constexpr float softening = 1e-18F;
    std::vector<uint32_t> bone_vertices, farthest((rest.size() + vertices_per_tile - 1) / vertices_per_tile);
    const auto nearness = [&](uint32_t vertex) { return skin[vertex][0].weight; };
    for (uint32_t next = 0; bone_vertices.size() < count && nearness(next) < 0.5F / softening;) {
        const auto bone = uint32_t(bone_vertices.size());
        bone_vertices.push_back(next);
        threads.tiles(rest.size(), vertices_per_tile, [&](size_t begin, size_t end, unsigned) {
            auto far = uint32_t(begin);
            for (auto v = uint32_t(begin); v < end; ++v) {
                const float weight = 1 / (squared(rest[v] - rest[next]) + softening);
                if (weight > skin[v].back().weight) {
                    skin[v].back() = {bone, weight};
                    sort_by_weight(skin[v]);
                }
                if (nearness(v) < nearness(far)) far = v;
            }
            farthest[begin / vertices_per_tile] = far;
        });
        next = *std::ranges::min_element(farthest, {}, nearness);
    }
    return bone_vertices;
}

} // namespace

Decomposition quick_method(Motion& motion, const SolveOptions& options, Threads& threads) {
    Decomposition result;
    result.skin = Skin(motion.rest.size(), options.influences);
    const std::vector<uint32_t> bone_vertices = pick_bone_vertices(motion.rest, options.bones, result.skin, threads);
    threads.each(motion.rest.size(), vertices_per_tile, [&](size_t vertex) { normalize(result.skin[vertex]); });

    result.poses = Poses(bone_vertices.size(), motion.frames.size());
    motion.frames.for_each_group([&](const FrameGroup& group) {
        for (size_t i = 0; i < group.positions.size(); ++i)
            for (size_t bone = 0; bone < bone_vertices.size(); ++bone)
                result.poses[bone][group.first + i].translation =
                    motion.space.place(group.positions[i][bone_vertices[bone]], group.first + i) -
                    motion.rest[bone_vertices[bone]];
    });
    return result;
}

} // namespace bw
