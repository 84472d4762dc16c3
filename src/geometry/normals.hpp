#pragma once

#include <span>
#include <vector>

#include "core/lists.hpp"
#include "core/math.hpp"

namespace bw {

/// An artist's normals on the two sides of a smooth seam are at least this alike.
constexpr float same_normal_cosine = 0.99999F;

/// For each vertex, the first copy at its point whose normal is like its own.
std::vector<uint32_t> shaded_as_one(std::span<const Vec3f> normals, std::span<const uint32_t> point_of_vertex,
                                    float least_cosine = same_normal_cosine);

/// The artist's normals, rotated as the surface's own were from `before` to `after`. Copies at a smooth seam rotate
/// alike.
std::vector<Vec3f> carried_normals(std::span<const Vec3f> normals, std::span<const Vec3f> before,
                                   std::span<const Vec3f> after, std::span<const uint32_t> point_of_vertex);

} // namespace bw
