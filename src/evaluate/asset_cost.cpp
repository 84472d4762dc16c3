#include "evaluate/asset_cost.hpp"

#include "core/faces.hpp"

namespace bw {
namespace {

constexpr size_t position_and_normal_bytes = 24, index_bytes = 4, four_influences_bytes = 24;

/// The JSON of a morph target: its name, and its accessors with their bounds and views.
constexpr size_t shape_json_bytes = 700;

/// Of the shapes from `first` on. Each lists its vertices, unless that takes more room than zeros for the others.
uint64_t shape_bytes(const Mesh& mesh, size_t first = 0) {
    uint64_t bytes = 0;
    for (const Shape& shape : std::span(mesh.shapes).subspan(first)) {
        const size_t each = sizeof(Vec3f) * (shape.normal_offsets.empty() ? 1 : 2);
        bytes += std::min(shape.vertices.size() * (each + index_bytes), mesh.positions.size() * each);
    }
    return bytes;
}

uint64_t weight_bytes(const Skin& skin) { return skin.size() * ((skin.width + 3) / 4) * four_influences_bytes; }

uint64_t skin_bytes(const Mesh& mesh) {
    return mesh.positions.size() * position_and_normal_bytes + weight_bytes(mesh.skin) +
           triangle_count(*mesh.faces) * 3 * index_bytes;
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

KeyCost bytes_of_correctives(const Model& character, const Model& corrected, const Engine& engine) {
    KeyCost cost;
    const auto old_shapes = [&](size_t mesh) { return character.meshes[mesh].shapes.size(); };
    for (size_t index = 0; index < corrected.meshes.size(); ++index) {
        const Mesh& mesh = corrected.meshes[index];
        cost.shape_bytes += shape_bytes(mesh, old_shapes(index));
        if (mesh.skin.slots != character.meshes[index].skin.slots) cost.shape_bytes += weight_bytes(mesh.skin);
        for (const Shape& shape : std::span(mesh.shapes).subspan(old_shapes(index))) {
            cost.shape_bytes += shape_json_bytes;
            cost.memory_bytes +=
                engine.morph_bytes * (engine.sparse_morphs ? shape.vertices.size() : mesh.positions.size());
        }
    }
    for (const Clip& clip : corrected.clips)
        for (const Channel& channel : clip.channels)
            if (channel.property == Property::amounts && channel.width() > old_shapes(channel.target))
                cost.animation_bytes += sizeof(float) * (channel.values.size() + channel.times.size());
    return cost;
}

} // namespace bw
