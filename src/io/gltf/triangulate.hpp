#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/math.hpp"

namespace bw::io {

/// Appends a polygon's triangles, as indices among its corners. They are a fan, unless that would cross its outline.
void triangulate(std::span<const uint32_t> polygon, const Vec3f* positions, std::vector<uint32_t>& triangles);

} // namespace bw::io
