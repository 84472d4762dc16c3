#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/math.hpp"

namespace bw::io {

/// Appends a polygon's triangles, as places among its corners. They are its fan, unless that would leave its outline.
void triangulate(std::span<const uint32_t> polygon, const Vec3f* positions, std::vector<uint32_t>& places);

} // namespace bw::io
