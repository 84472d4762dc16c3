#pragma once

#include <span>
#include <vector>

#include "core/lists.hpp"
#include "core/math.hpp"

namespace bw {

/// Calls `visit(a, b, c)` with the vertices of each triangle of each polygon's fan.
template <class Visit> void for_each_triangle(const Lists& faces, const Visit& visit) {
    for (size_t face = 0; face < faces.size(); ++face) {
        const std::span<const uint32_t> corners = faces[face];
        for (size_t i = 2; i < corners.size(); ++i) visit(corners[0], corners[i - 1], corners[i]);
    }
}

/// Of those fans. Every face has at least three corners.
inline size_t triangle_count(const Lists& faces) { return faces.items.size() - 2 * faces.size(); }

/// Twice as long as the triangle's area.
inline Vec3f face_normal(const Vec3f* positions, uint32_t a, uint32_t b, uint32_t c) {
    return cross(positions[b] - positions[a], positions[c] - positions[a]);
}

/// For each vertex, the sum of its triangles' `face_normal`.
inline void sum_normals(const Lists& faces, const Vec3f* positions, std::span<Vec3f> normals) {
    std::fill(normals.begin(), normals.end(), Vec3f::zero());
    for_each_triangle(faces, [&](uint32_t a, uint32_t b, uint32_t c) {
        const Vec3f normal = face_normal(positions, a, b, c);
        normals[a] += normal;
        normals[b] += normal;
        normals[c] += normal;
    });
}

/// For each vertex, the mean of its faces' normals, weighted by area. Zero for one with no area around it.
inline std::vector<Vec3f> unit_normals(const Lists& faces, std::span<const Vec3f> positions) {
    std::vector<Vec3f> normals(positions.size());
    sum_normals(faces, positions.data(), normals);
    for (Vec3f& normal : normals) normal = direction_of(normal);
    return normals;
}

} // namespace bw
