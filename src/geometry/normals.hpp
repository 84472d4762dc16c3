#pragma once

#include <span>
#include <vector>

#include "core/lists.hpp"
#include "core/math.hpp"

namespace bw {

/// For each vertex, the mean of its faces' normals, weighted by area. Zero for one with no area around it.
std::vector<Vec3f> unit_normals(const Lists& faces, std::span<const Vec3f> positions);

/// The artist's normals, rotated as the surface's own were from `before` to `after`. Seam copies rotate alike.
std::vector<Vec3f> carried_normals(std::span<const Vec3f> normals, std::span<const Vec3f> before,
                                   std::span<const Vec3f> after, std::span<const uint32_t> point_of_vertex);

} // namespace bw
