#include "geometry/normals.hpp"

#include <algorithm>

#include "core/rotation.hpp"

namespace bw {

std::vector<uint32_t> shaded_as_one(std::span<const Vec3f> normals, std::span<const uint32_t> point_of_vertex,
                                    float least_cosine) {
    const Lists copies = Lists::by_label(point_of_vertex, size_t(std::ranges::max(point_of_vertex)) + 1);
    std::vector<uint32_t> firsts(normals.size());
    for (uint32_t v = 0; v < normals.size(); ++v)
        firsts[v] = *std::ranges::find_if(copies[point_of_vertex[v]], [&](uint32_t other) {
            return other == v ||
                   (firsts[other] == other && dot(normalized(normals[v]), normalized(normals[other])) > least_cosine);
        });
    return firsts;
}

std::vector<Vec3f> carried_normals(std::span<const Vec3f> normals, std::span<const Vec3f> before,
                                   std::span<const Vec3f> after, std::span<const uint32_t> point_of_vertex) {
    const std::vector<uint32_t> first = shaded_as_one(normals, point_of_vertex);
    std::vector<Vec3f> rotations(normals.size());
    std::vector<float> copies(normals.size());
    for (size_t v = 0; v < normals.size(); ++v) {
        rotations[first[v]] += cross(before[v], after[v]);
        ++copies[first[v]];
    }
    std::vector<Vec3f> carried;
    for (size_t v = 0; v < normals.size(); ++v)
        carried.push_back(normalized(small_rotation(rotations[first[v]] * (1 / copies[first[v]])) * normals[v]));
    return carried;
}

} // namespace bw
