#include "skeleton/moving_vertices.hpp"

namespace bw {

MovingVertices::MovingVertices(const Model& model, std::span<const uint8_t> moving, std::span<const KeyedMesh> detailed)
    : radii_(model.nodes.size()) {
    std::vector<uint32_t> first_vertices{0};
    uint32_t first_amount = 0;
    for (const KeyedMesh& keyed : detailed) {
        add_detailed_mesh(model.meshes[keyed.mesh], first_amount);
        first_amount += uint32_t(model.meshes[keyed.mesh].shapes.size());
        first_vertices.push_back(uint32_t(starts_.size() - 1));
    }
    for (uint32_t mesh = 0; mesh < model.meshes.size(); ++mesh)
        if (std::ranges::count(detailed, mesh, &KeyedMesh::mesh) == 0) add_mesh(model.meshes[mesh], moving);

    lists_ = Lists::collect(model.nodes.size() + detailed.size(), [&](const auto& add) {
        for (uint32_t vertex = 0; vertex + 1 < starts_.size(); ++vertex)
            for (size_t i = starts_[vertex]; i < starts_[vertex + 1]; ++i) add(influences_[i].node, vertex);
        for (size_t place = 0; place < detailed.size(); ++place)
            for (uint32_t vertex = first_vertices[place]; vertex < first_vertices[place + 1]; ++vertex)
                add(model.nodes.size() + place, vertex);
    });
}

void MovingVertices::add_influence(const Mesh& mesh, size_t vertex, const Influence& slot) {
    const uint32_t node = mesh.joints[slot.bone];
    influences_.push_back({node, slot.weight, mesh.inverse_binds[slot.bone] * mesh.positions[vertex]});
    radii_[node] = std::max(radii_[node], length(influences_.back().place));
}

void MovingVertices::add_mesh(const Mesh& mesh, std::span<const uint8_t> moving) {
    for (size_t vertex = 0; vertex < mesh.skin.size(); ++vertex) {
        for (const Influence& slot : mesh.skin[vertex])
            if (slot.weight > 0 && moving[mesh.joints[slot.bone]] != 0) add_influence(mesh, vertex, slot);
        if (influences_.size() > starts_.back()) starts_.push_back(influences_.size());
    }
}

void MovingVertices::add_detailed_mesh(const Mesh& mesh, uint32_t first_amount) {
    for (size_t vertex = 0; vertex < mesh.skin.size(); ++vertex) {
        for (const Influence& slot : mesh.skin[vertex]) {
            if (slot.weight == 0) continue;
            add_influence(mesh, vertex, slot);
            inverse_binds_.push_back(&mesh.inverse_binds[slot.bone].linear);
        }
        for (uint32_t shape = 0; shape < mesh.shapes.size(); ++shape)
            if (const Vec3f offset = mesh.shapes[shape].offset_of(vertex); offset != Vec3f::zero())
                offsets_.push_back({first_amount + shape, offset});
        starts_.push_back(influences_.size());
        offset_starts_.push_back(offsets_.size());
    }
}

Vec3f MovingVertices::move_of(uint32_t vertex, const MomentChange& moment) const {
    Vec3f move = Vec3f::zero();
    for (size_t i = starts_[vertex]; i < starts_[vertex + 1]; ++i)
        move += moment.changes[influences_[i].node] * influences_[i].place * influences_[i].weight;
    if (vertex + 1 >= offset_starts_.size()) return move;

    Vec3f before = Vec3f::zero(), now = Vec3f::zero();
    for (size_t i = offset_starts_[vertex]; i < offset_starts_[vertex + 1]; ++i) {
        before += offsets_[i].offset * moment.amounts[offsets_[i].amount];
        now += offsets_[i].offset * moment.reduced_amounts[offsets_[i].amount];
    }
    for (size_t i = starts_[vertex]; i < starts_[vertex + 1]; ++i) {
        const auto& [node, weight, place] = influences_[i];
        move += (moment.changes[node].linear * (*inverse_binds_[i] * now) +
                 moment.worlds[node].linear * (*inverse_binds_[i] * (now - before))) *
                weight;
    }
    return move;
}

bool MovingVertices::within(size_t list, const MomentChange& moment, float tolerance) {
    const std::span vertices(lists_.items.data() + lists_.starts[list], lists_[list].size());
    for (uint32_t& vertex : vertices) {
        if (squared(move_of(vertex, moment)) <= tolerance * tolerance) continue;
        std::swap(vertex, vertices[size_t(&vertex - vertices.data()) / 8]); // likely to fail again, so test it earlier
        return false;
    }
    return true;
}

} // namespace bw
