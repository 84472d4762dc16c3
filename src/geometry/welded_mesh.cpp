#include "geometry/welded_mesh.hpp"

#include <array>
#include <bit>
#include <iterator>
#include <set>
#include <unordered_map>
#include <utility>

#include "model/bone_drivers.hpp"

namespace bw {
namespace {

constexpr uint32_t none = UINT32_MAX;

template <class Value> void append_bytes(std::string& bytes, const Value& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// Gives equal strings equal numbers, counting from zero.
class Numbering {
public:
    uint32_t operator()(const std::string& bytes) { return numbers_.emplace(bytes, numbers_.size()).first->second; }

private:
    std::unordered_map<std::string, uint32_t> numbers_;
};

/// Every vertex's weights, on bones that the meshes share.
Skin joined_skin(WeldedMesh& body) {
    size_t width = 1;
    for (const Mesh& mesh : body.model.meshes)
        for (size_t vertex = 0; vertex < mesh.skin.size(); ++vertex)
            while (width < mesh.skin.width && mesh.skin[vertex][width].weight > 0) ++width;

    Skin skin(body.first_vertex.back(), width);
    Numbering number;
    size_t next = 0;
    for (const Mesh& mesh : body.model.meshes) {
        std::vector<uint32_t> bones;
        for (size_t joint = 0; joint < mesh.joints.size(); ++joint) {
            const WeldedMesh::Bone bone{mesh.joints[joint], mesh.inverse_binds[joint]};
            std::string bytes;
            append_bytes(bytes, bone);
            bones.push_back(number(bytes));
            if (bones.back() == body.bones.size()) body.bones.push_back(bone);
        }
        for (size_t vertex = 0; vertex < mesh.skin.size(); ++vertex) {
            const std::span<Influence> slots = skin[next++];
            size_t used = 0;
            for (const auto [joint, weight] : mesh.skin[vertex])
                if (weight > 0) slots[used++] = {bones[joint], weight};
            std::ranges::sort(slots.first(used), {},
                              [](const Influence& slot) { return std::pair(-slot.weight, slot.bone); });
            normalize(slots);
        }
    }
    return skin;
}

/// Gives each vertex the number of its group. The vertices of a group deform alike in every pose.
std::vector<uint32_t> duplicate_groups(const WeldedMesh& body, const Skin& skin) {
    std::vector<uint32_t> group_of_vertex;
    Numbering number;
    for (const Mesh& mesh : body.model.meshes) {
        std::vector<size_t> shapes(mesh.positions.size()); // a hash of their offsets
        for (const Shape& shape : mesh.shapes) {
            for (size_t i = 0; i < shape.vertices.size(); ++i) {
                if (shape.offsets[i] == Vec3f::zero()) continue;
                std::string bytes;
                append_bytes(bytes, std::array{shapes[shape.vertices[i]], std::bit_cast<size_t>(&shape)});
                append_bytes(bytes, shape.offsets[i] + Vec3f::zero());
                shapes[shape.vertices[i]] = std::hash<std::string>()(bytes);
            }
        }
        for (size_t vertex = 0; vertex < mesh.positions.size(); ++vertex) {
            std::string bytes;
            append_bytes(bytes, mesh.positions[vertex] + Vec3f::zero()); // the sum has no negative zero
            append_bytes(bytes, shapes[vertex]);
            for (const Influence& slot : skin[group_of_vertex.size()]) append_bytes(bytes, slot);
            group_of_vertex.push_back(number(bytes));
        }
    }
    return group_of_vertex;
}

/// Calls `visit(corners)` for each face of the body's skin, with its vertices renamed and any that then repeat left
/// out. A driven garment has none: its shape is the simulation's, which smoothing would only spoil.
template <class Visit>
void for_each_face(const WeldedMesh& body, size_t index, std::span<const uint32_t> names, const Visit& visit) {
    const Mesh& mesh = body.model.meshes[index];
    if (!mesh.skinned || is_driven_garment(body.model, mesh)) return;
    std::vector<uint32_t> corners;
    for (size_t face = 0; face < mesh.faces->size(); ++face) {
        corners.clear();
        for (const uint32_t vertex : (*mesh.faces)[face]) corners.push_back(names[body.first_vertex[index] + vertex]);
        corners.erase(std::unique(corners.begin(), corners.end()), corners.end());
        if (corners.front() == corners.back()) corners.pop_back();
        if (corners.size() >= 3) visit(corners);
    }
}

using Edge = std::pair<uint32_t, uint32_t>;

/// A mesh's edges that have a face on one side only, as that face runs along them.
std::vector<Edge> border_of(const WeldedMesh& body, size_t mesh, std::span<const uint32_t> group_of_vertex) {
    std::vector<Edge> edges, border;
    for_each_face(body, mesh, group_of_vertex, [&](const std::vector<uint32_t>& corners) {
        for (size_t i = 0; i < corners.size(); ++i) edges.emplace_back(corners[i], corners[(i + 1) % corners.size()]);
    });
    std::ranges::sort(edges);
    std::ranges::copy_if(edges, std::back_inserter(border), [&](const Edge& edge) {
        return !std::ranges::binary_search(edges, Edge(edge.second, edge.first));
    });
    return border;
}

/// The groups of vertices on borders that two meshes run along in opposite directions.
std::set<uint32_t> shared_borders(const WeldedMesh& body, std::span<const uint32_t> group_of_vertex) {
    std::set<Edge> borders;
    std::set<uint32_t> shared;
    for (size_t mesh = 0; body.model.meshes.size() > 1 && mesh < body.model.meshes.size(); ++mesh) {
        for (const auto& [from, to] : border_of(body, mesh, group_of_vertex)) {
            if (borders.contains({to, from})) shared.insert({from, to});
            borders.insert({from, to});
        }
    }
    return shared;
}

/// Numbers the points ring by ring across the surface, so that neighbours are near in memory.
void renumber(WeldedMesh& body) {
    const Lists faces_at = Lists::collect(body.size(), [&](const auto& add) {
        for (uint32_t face = 0; face < body.faces.size(); ++face)
            for (const uint32_t point : body.faces[face]) add(point, face);
    });
    std::vector<uint32_t> order, number(body.size(), none);
    const auto reach = [&](uint32_t point) {
        if (number[point] != none) return;
        number[point] = uint32_t(order.size());
        order.push_back(point);
    };
    std::vector<uint8_t> reached_faces(body.faces.size());
    for (uint32_t seed = 0, next = 0; seed < body.size(); ++seed)
        for (reach(seed); next < order.size(); ++next)
            for (const uint32_t face : faces_at[order[next]])
                if (std::exchange(reached_faces[face], 1) == 0) std::ranges::for_each(body.faces[face], reach);

    const std::vector<Vec3f> positions = body.positions;
    const Skin skin = body.skin;
    for (size_t point = 0; point < order.size(); ++point) {
        body.positions[point] = positions[order[point]];
        std::ranges::copy(skin[order[point]], body.skin[point].begin());
    }
    for (std::vector<uint32_t>* points : {&body.point_of_vertex, &body.faces.items})
        for (uint32_t& point : *points) point = number[point];
}

} // namespace

WeldedMesh::WeldedMesh(const Model& character) : model(character), first_vertex{0} {
    const uint32_t first_skinned = skinned_meshes(model).front();
    for (const Mesh& mesh : model.meshes) first_vertex.push_back(first_vertex.back() + uint32_t(mesh.positions.size()));
    const Skin of_vertices = joined_skin(*this);
    const std::vector<uint32_t> group_of_vertex = duplicate_groups(*this, of_vertices);
    const std::set<uint32_t> shared = shared_borders(*this, group_of_vertex);

    std::vector<uint32_t> point_of_group(group_of_vertex.size(), none);
    skin.width = of_vertices.width;
    for (size_t mesh = 0; mesh < model.meshes.size(); ++mesh) {
        const size_t earlier = size();
        for (uint32_t vertex = first_vertex[mesh]; vertex < first_vertex[mesh + 1]; ++vertex) {
            uint32_t& point = point_of_group[group_of_vertex[vertex]];
            if (point == none || (point < earlier && !shared.contains(group_of_vertex[vertex]))) {
                point = uint32_t(size());
                positions.push_back(model.meshes[mesh].positions[vertex - first_vertex[mesh]]);
                skin.slots.insert(skin.slots.end(), of_vertices[vertex].begin(), of_vertices[vertex].end());
            }
            point_of_vertex.push_back(point);
        }
        for_each_face(*this, mesh, point_of_vertex, [&](const std::vector<uint32_t>& corners) {
            faces.items.insert(faces.items.end(), corners.begin(), corners.end());
            faces.close_list();
        });
    }
    renumber(*this);
    representative_point = point_of_vertex[first_vertex[first_skinned]];
    copies = Lists::by_label(point_of_vertex, size());
}

Lists WeldedMesh::neighbours() const {
    Lists lists = Lists::collect(size(), [&](const auto& add) {
        for (size_t face = 0; face < faces.size(); ++face) {
            const std::span<const uint32_t> points = faces[face];
            for (size_t i = 0; i < points.size(); ++i) {
                add(points[i], points[(i + points.size() - 1) % points.size()]);
                add(points[i], points[(i + 1) % points.size()]);
            }
        }
    });
    lists.drop_repeats(size());
    return lists;
}

void WeldedMesh::shape(const ModelPose& pose, std::vector<Vec3f>& shaped) const {
    shaped = positions;
    for (size_t mesh = 0; mesh < model.meshes.size(); ++mesh) {
        for (size_t index = 0; index < model.meshes[mesh].shapes.size(); ++index) {
            const Shape& shape = model.meshes[mesh].shapes[index];
            const auto amount = float(pose.amounts[mesh][index]);
            for (size_t i = 0; amount != 0 && i < shape.vertices.size(); ++i) {
                const uint32_t vertex = first_vertex[mesh] + shape.vertices[i], point = point_of_vertex[vertex];
                if (copies[point][0] == vertex) shaped[point] += shape.offsets[i] * amount;
            }
        }
    }
}

} // namespace bw
