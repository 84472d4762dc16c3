#include "solver/helper_bones/sampled_task.hpp"

#include "core/subsampling.hpp"

namespace bw {
namespace {

/// For each mesh, rising.
std::vector<std::vector<uint32_t>> vertices_with_gaps(const RefitTask& task, size_t count) {
    std::vector<std::pair<uint32_t, uint32_t>> all;
    for (const uint32_t mesh : task.meshes)
        for (uint32_t vertex = 0; vertex < task.character.meshes[mesh].positions.size(); ++vertex)
            if (task.has_gap(mesh, vertex)) all.emplace_back(mesh, vertex);
    std::vector<uint32_t> chosen = scattered(all.size(), count);
    std::ranges::sort(chosen);
    std::vector<std::vector<uint32_t>> vertices(task.character.meshes.size());
    for (const uint32_t i : chosen) vertices[all[i].first].push_back(all[i].second);
    return vertices;
}

/// Without faces or normals.
Mesh part_of(const Mesh& whole, std::span<const uint32_t> vertices) {
    Mesh part{whole.name,          {}, {},           {}, Skin(vertices.size(), whole.skin.width), whole.joints,
              whole.inverse_binds, {}, whole.skinned};
    for (size_t i = 0; i < vertices.size(); ++i) {
        part.positions.push_back(whole.positions[vertices[i]]);
        std::ranges::copy(whole.skin[vertices[i]], part.skin[i].begin());
    }
    for (const Shape& shape : whole.shapes) {
        Shape& kept = part.shapes.emplace_back();
        for (uint32_t i = 0; i < vertices.size(); ++i) {
            const Vec3f offset = shape.offset_of(vertices[i]);
            if (offset == Vec3f::zero()) continue;
            kept.vertices.push_back(i);
            kept.offsets.push_back(offset);
        }
    }
    return part;
}

} // namespace

SampledTask::SampledTask(const RefitTask& whole, size_t count)
    : character_{whole.character.nodes, whole.character.parents_first, {}, {}},
      task_{character_,        whole.meshes, whole.hierarchies, whole.influences, whole.engine,
            whole.clip_frames, {},           whole.small_gap} {
    const std::vector<std::vector<uint32_t>> vertices = vertices_with_gaps(whole, count);
    std::vector<size_t> in_reference;
    for (size_t mesh = 0; mesh < vertices.size(); ++mesh) {
        character_.meshes.push_back(part_of(whole.character.meshes[mesh], vertices[mesh]));
        for (const uint32_t vertex : vertices[mesh]) in_reference.push_back(whole.first_vertex(mesh) + vertex);
    }
    positions_.reserve(whole.references.size() * in_reference.size());
    for (const Vec3f* reference : whole.references) {
        references_.push_back(positions_.data() + positions_.size());
        for (const size_t vertex : in_reference) positions_.push_back(reference[vertex]);
    }
    task_.references = references_;
}

} // namespace bw
