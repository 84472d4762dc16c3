#include "geometry/shape_normals.hpp"

#include "core/faces.hpp"

namespace bw {
namespace {

/// Copies of a point whose normals are this alike are shaded smooth (the cosine of 2 degrees).
constexpr float same_normal = 0.9994F;

/// A normal that a shape key would rotate further than this (a chord of 60 degrees) is on a fold, and goes no further.
constexpr float longest_offset = 1;

} // namespace

template <class Place> Vec3f ShapeNormals::normal_at(uint32_t group, const Place& place) const {
    const Vec3f here = place(point_of_group_[group]);
    const std::span<const uint32_t> fan = fans_[group];
    Vec3f sum = Vec3f::zero();
    for (size_t i = 0; i < fan.size(); i += 2) sum += cross(place(fan[i]) - here, place(fan[i + 1]) - here);
    return normalized(sum);
}

ShapeNormals::ShapeNormals(const WeldedMesh& body) : body_(body), group_of_vertex_(body.vertices()) {
    std::vector<Vec3f> given;
    for (const Mesh& mesh : body.model.meshes) {
        for (const Vec3f& normal : mesh.normals) given.push_back(normalized(normal));
        given.resize(given.size() + mesh.positions.size() - mesh.normals.size());
    }
    std::vector<Vec3f> normals; // of one point's groups
    for (uint32_t point = 0; point < body.size(); ++point) {
        normals.clear();
        for (const uint32_t vertex : body.copies[point]) {
            const Vec3f& own = given[vertex];
            const auto alike = [&](const Vec3f& normal) { return dot(normal, own) >= same_normal || normal == own; };
            const auto group = size_t(std::ranges::find_if(normals, alike) - normals.begin());
            if (group == normals.size()) normals.push_back(own);
            group_of_vertex_[vertex] = uint32_t(point_of_group_.size() + group);
        }
        point_of_group_.insert(point_of_group_.end(), normals.size(), point);
    }

    fans_ = Lists::collect(point_of_group_.size(), [&](const auto& add) {
        for (size_t mesh = 0; mesh < body.model.meshes.size(); ++mesh) {
            const uint32_t first = body.first_vertex[mesh];
            const auto add_corner = [&](uint32_t vertex, uint32_t next, uint32_t last) {
                if (given[first + vertex] == Vec3f::zero()) return;
                add(group_of_vertex_[first + vertex], body.point_of_vertex[first + next]);
                add(group_of_vertex_[first + vertex], body.point_of_vertex[first + last]);
            };
            for_each_triangle(*body.model.meshes[mesh].faces, [&](uint32_t a, uint32_t b, uint32_t c) {
                add_corner(a, b, c);
                add_corner(b, c, a);
                add_corner(c, a, b);
            });
        }
    });
    for (uint32_t group = 0; group < point_of_group_.size(); ++group)
        at_rest_.push_back(normal_at(group, [&](uint32_t point) { return body.positions[point]; }));
}

void ShapeNormals::add_to(MeshShapes& shapes, const Skinner& skinner) const {
    std::vector<std::optional<Vec3f>> posed(body_.size()); // only those that are asked for
    for (const auto& [mesh, shape] : shapes) {
        for (size_t i = 0; i < shape.vertices.size(); ++i) {
            const uint32_t point = body_.point_of_vertex[body_.first_vertex[mesh] + shape.vertices[i]];
            posed[point] = skinner[point] * (body_.positions[point] + shape.offsets[i]);
        }
    }
    const auto place = [&](uint32_t point) {
        if (!posed[point]) posed[point] = skinner[point] * body_.positions[point];
        return *posed[point];
    };

    const auto offset_of = [&](uint32_t group) {
        const auto [x, y, z] = skinner[point_of_group_[group]].linear;
        const Vec3f normal = normal_at(group, place); // taken back by the adjugate, which needs no division
        const Vec3f back =
            normalized(Vec3f{dot(cross(y, z), normal), dot(cross(z, x), normal), dot(cross(x, y), normal)});
        const Vec3f offset = back == Vec3f::zero() ? back : back - at_rest_[group];
        return offset * smaller(1.0F, ratio(longest_offset, length(offset)));
    };

    std::vector<std::optional<Vec3f>> offsets(point_of_group_.size());
    for (auto& [mesh, shape] : shapes) {
        if (body_.model.meshes[mesh].normals.empty()) continue;
        for (const uint32_t vertex : shape.vertices) {
            const uint32_t group = group_of_vertex_[body_.first_vertex[mesh] + vertex];
            std::optional<Vec3f>& offset = offsets[group];
            if (!offset) offset = offset_of(group);
            shape.normal_offsets.push_back(*offset);
        }
    }
}

} // namespace bw
