#pragma once

#include <numbers>

namespace bw {

/// Reports take one unit of length as a metre.
constexpr double mm_per_unit = 1000;

/// In radians.
constexpr double degree = std::numbers::pi / 180;

} // namespace bw
