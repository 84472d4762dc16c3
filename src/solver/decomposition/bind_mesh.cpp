#include "solver/decomposition/bind_mesh.hpp"

#include "geometry/normals.hpp"

namespace bw {

std::vector<Vec3f> rest_with_offsets(std::vector<Vec3f> rest, std::span<const Vec3f> offsets, const UnitSpace& space) {
    for (size_t v = 0; v < offsets.size(); ++v) rest[v] += offsets[v] * (1 / space.scale);
    return rest;
}

Mesh bind_mesh(const std::shared_ptr<const Lists>& faces, Decomposition& solved, const UnitSpace& space,
               std::vector<Vec3f> rest, std::span<const Vec3f> normals, Passes& passes) {
    const std::vector<Vec3f> before = normals.empty() ? std::vector<Vec3f>() : passes.normals(*faces, rest);
    Mesh mesh{"", rest_with_offsets(std::move(rest), solved.offsets, space), {}, faces, std::move(solved.skin), {}, {},
              {}};
    mesh.normals = solved.normals.empty() ? passes.normals(*faces, mesh.positions) : std::move(solved.normals);
    if (!normals.empty()) mesh.normals = carried_normals(normals, before, mesh.normals, solved.point_of_vertex);
    for (Vec3f& normal : mesh.normals) // a vertex with no area around it; glTF wants a unit normal there too
        if (normal == Vec3f::zero()) normal = {0, 1, 0};
    return mesh;
}

} // namespace bw
