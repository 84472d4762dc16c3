// Bounding boxes, and the check that positions are finite and not too large.
#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>

#include "core/error.hpp"
#include "core/math.hpp"

namespace bw {

/// No coordinate may be larger than this: fourth powers of lengths must fit in a float.
constexpr float largest_coordinate = 1e9F;

struct Box {
    Vec3f low{1e38F, 1e38F, 1e38F};
    Vec3f high{-1e38F, -1e38F, -1e38F};

    [[nodiscard]] Vec3f centre() const { return (low + high) * 0.5F; }
    [[nodiscard]] float diagonal() const { return length(high - low); }
};

inline bool usable(const Vec3f& p) {
    return std::abs(p.x) <= largest_coordinate && std::abs(p.y) <= largest_coordinate &&
           std::abs(p.z) <= largest_coordinate;
}

/// Empty if a position is not usable.
inline std::optional<Box> box_of(std::span<const Vec3f> positions) {
    constexpr size_t run = 8; // positions at a time, as plain numbers, which the compiler vectorises
    float low[3 * run], high[3 * run], non_finite[3 * run] = {};
    std::ranges::fill(low, 1e38F);
    std::ranges::fill(high, -1e38F);
    size_t done = 0;
    for (; done + run <= positions.size(); done += run) {
        const auto* numbers = reinterpret_cast<const float*>(&positions[done]);
#pragma GCC unroll 1
        for (size_t i = 0; i < 3 * run; ++i) {
            low[i] = smaller(low[i], numbers[i]);
            high[i] = larger(high[i], numbers[i]);
            non_finite[i] += numbers[i] * 0; // stays zero unless a number is not finite
        }
    }

    Box box;
    bool finite = std::ranges::count(non_finite, 0.0F) == 3 * run;
    for (size_t i = 0; i < 3 * run; i += 3)
        box = {smaller(box.low, {low[i], low[i + 1], low[i + 2]}),
               larger(box.high, {high[i], high[i + 1], high[i + 2]})};
    for (const Vec3f& position : positions.subspan(done)) {
        box = {smaller(box.low, position), larger(box.high, position)};
        finite = finite && usable(position);
    }
    return finite && usable(box.low) && usable(box.high) ? std::optional(box) : std::nullopt;
}

/// Refuses a position that is not usable, as `where, vertex N`. There must be at least one position.
inline Box checked_box(std::span<const Vec3f> positions, const std::string& where) {
    if (const std::optional<Box> box = box_of(positions)) return *box;
    const auto bad = std::ranges::find_if_not(positions, usable);
    const bool finite = std::isfinite(bad->x) && std::isfinite(bad->y) && std::isfinite(bad->z);
    refuse("bad_position", "{place}, vertex {vertex}: ({x}, {y}, {z}) {}", where, bad - positions.begin(), bad->x,
           bad->y, bad->z,
           finite ? text("is beyond ", largest_coordinate, "; has a simulation blown up?")
                  : "is not finite (NaN or infinity)");
}

} // namespace bw
