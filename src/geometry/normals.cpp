#include "geometry/normals.hpp"

#include "core/faces.hpp"
#include "core/rotation.hpp"

namespace bw {

std::vector<Vec3f> unit_normals(const Lists& faces, std::span<const Vec3f> positions) {
    std::vector<Vec3f> normals(positions.size());
    sum_normals(faces, positions.data(), normals);
    for (Vec3f& normal : normals) normal = as<float>(normalized(as<double>(normal) * 1e18));
    return normals;
}

std::vector<Vec3f> carried_normals(std::span<const Vec3f> normals, std::span<const Vec3f> before,
                                   std::span<const Vec3f> after, std::span<const uint32_t> point_of_vertex) {
    std::vector<Vec3f> rotations(normals.size());
    std::vector<float> copies(normals.size());
    for (size_t v = 0; v < normals.size(); ++v) {
        rotations[point_of_vertex[v]] += cross(before[v], after[v]);
        ++copies[point_of_vertex[v]];
    }
    std::vector<Vec3f> carried;
    for (size_t v = 0; v < normals.size(); ++v)
        carried.push_back(
            normalized(small_rotation(rotations[point_of_vertex[v]] * (1 / copies[point_of_vertex[v]])) * normals[v]));
    return carried;
}

} // namespace bw
