#include "geometry/shape_normals.hpp"

#include "core/faces.hpp"

namespace bw {
namespace {

/// Copies of a point whose normals are this alike are shaded smooth (the cosine of 2 degrees).
constexpr float same_normal = 0.9994F;

/// A normal that a shape key would rotate further than this (a chord of 60 degrees) is on a fold, and goes no further.
constexpr float longest_offset = 1;

} // namespace

template <class Place> Vec3f ShapeNormals::normal_at(uint32_t vertex, const Place& place) const {
    const Vec3f here = place(body_.point_of_vertex[vertex]);
    const std::span<const uint32_t> fan = fans_[vertex];
    Vec3f sum = Vec3f::zero();
    for (size_t i = 0; i < fan.size(); i += 2) sum += cross(place(fan[i]) - here, place(fan[i + 1]) - here);
    return normalized(sum);
}

ShapeNormals::ShapeNormals(const WeldedMesh& body) : body_(body) {
    std::vector<Vec3f> given;
    for (const Mesh& mesh : body.model.meshes) {
        for (const Vec3f& normal : mesh.normals) given.push_back(normalized(normal));
        given.resize(given.size() + mesh.positions.size() - mesh.normals.size());
    }
    fans_ = Lists::collect(body.vertices(), [&](const auto& add) {
        for (size_t mesh = 0; mesh < body.model.meshes.size(); ++mesh) {
            const uint32_t first = body.first_vertex[mesh];
            const auto add_corner = [&](uint32_t vertex, uint32_t next, uint32_t last) {
                for (const uint32_t copy : body.copies[body.point_of_vertex[first + vertex]]) {
                    if (dot(given[copy], given[first + vertex]) < same_normal) continue;
                    add(copy, body.point_of_vertex[first + next]);
                    add(copy, body.point_of_vertex[first + last]);
                }
            };
            for_each_triangle(*body.model.meshes[mesh].faces, [&](uint32_t a, uint32_t b, uint32_t c) {
                add_corner(a, b, c);
                add_corner(b, c, a);
                add_corner(c, a, b);
            });
        }
    });
    for (uint32_t vertex = 0; vertex < body.vertices(); ++vertex)
        at_rest_.push_back(normal_at(vertex, [&](uint32_t point) { return body.positions[point]; }));
}

void ShapeNormals::add_to(std::span<Shape> shapes, const Skinner& skinner) const {
    std::vector<std::optional<Vec3f>> posed(body_.size()); // only those that are asked for
    for (size_t mesh = 0; mesh < shapes.size(); ++mesh) {
        for (size_t i = 0; i < shapes[mesh].vertices.size(); ++i) {
            const uint32_t point = body_.point_of_vertex[body_.first_vertex[mesh] + shapes[mesh].vertices[i]];
            posed[point] = skinner[point] * (body_.positions[point] + shapes[mesh].offsets[i]);
        }
    }
    const auto place = [&](uint32_t point) {
        if (!posed[point]) posed[point] = skinner[point] * body_.positions[point];
        return *posed[point];
    };

    for (size_t mesh = 0; mesh < shapes.size(); ++mesh) {
        if (body_.model.meshes[mesh].normals.empty()) continue;
        for (const uint32_t own : shapes[mesh].vertices) {
            const uint32_t vertex = body_.first_vertex[mesh] + own;
            const auto [x, y, z] = skinner[body_.point_of_vertex[vertex]].linear;
            const Vec3f normal = normal_at(vertex, place); // taken back by the adjugate, which needs no division
            const Vec3f back =
                normalized(Vec3f{dot(cross(y, z), normal), dot(cross(z, x), normal), dot(cross(x, y), normal)});
            const Vec3f offset = back == Vec3f::zero() ? back : back - at_rest_[vertex];
            shapes[mesh].normal_offsets.push_back(offset * smaller(1.0F, ratio(longest_offset, length(offset))));
        }
    }
}

} // namespace bw
