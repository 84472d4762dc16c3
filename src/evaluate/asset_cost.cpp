#include "evaluate/asset_cost.hpp"

#include "core/faces.hpp"

namespace bw {
namespace {

constexpr size_t position_and_normal_bytes = 24, index_bytes = 4, four_influences_bytes = 24;

/// A shape lists its vertices, unless that takes more room than zeros for the others.
uint64_t shape_bytes(const Mesh& mesh) {
    uint64_t bytes = 0;
    for (const Shape& shape : mesh.shapes)
        bytes += std::min(shape.vertices.size() * (position_and_normal_bytes + index_bytes),
                          mesh.positions.size() * position_and_normal_bytes);
    return bytes;
}

uint64_t skin_bytes(const Mesh& mesh) {
    uint64_t bytes =
        mesh.positions.size() * (position_and_normal_bytes + (mesh.skin.width + 3) / 4 * four_influences_bytes);
    for_each_triangle(*mesh.faces, [&](uint32_t, uint32_t, uint32_t) { bytes += 3 * index_bytes; });
    return bytes;
}

/// Channels that follow each other with the same times share them.
uint64_t channel_bytes(const BakedModel& baked, const Clip& clip) {
    uint64_t numbers = 0;
    std::span<const float> times;
    for (const Channel& channel : clip.channels) {
        if (!baked.owns(channel)) continue;
        numbers += channel.values.size() + (std::ranges::equal(channel.times, times) ? 0 : channel.times.size());
        times = channel.times;
    }
    return numbers * sizeof(float);
}

} // namespace

AssetCost cost_of(const BakedModel& baked, std::span<const size_t> target_meshes) {
    std::vector<size_t> meshes(target_meshes.begin(), target_meshes.end());
    meshes.insert(meshes.end(), baked.pairing.meshes.begin(), baked.pairing.meshes.end());
    AssetCost cost{baked.detail_keys.size()};
    for (const size_t index : meshes) {
        const Mesh& mesh = baked.model.meshes[index];
        cost.mesh_bytes += skin_bytes(mesh) + shape_bytes(mesh);
        if (std::ranges::count(baked.detailed, index, &KeyedMesh::mesh) > 0) cost.detail_bytes += shape_bytes(mesh);
    }
    for (const Clip& clip : baked.model.clips) cost.animation_bytes += channel_bytes(baked, clip);
    return cost;
}

} // namespace bw
