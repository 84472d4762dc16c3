// Matches the vertices of two meshes by where they are on a few frames.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/math.hpp"
#include "core/progress.hpp"
#include "core/threads.hpp"

namespace bw {

constexpr size_t matched_frames = 4;

/// One vertex on a few frames.
struct ShortPath {
    std::array<Vec3f, matched_frames> positions{};

    /// Its place along one direction of unit length. Two paths are at least as far apart as their places.
    [[nodiscard]] float place() const {
        return dot(positions[0] + positions[1] + positions[2] + positions[3], Vec3f{0.24F, 0.3F, 0.32F});
    }

    [[nodiscard]] float squared_distance(const ShortPath& other) const {
        float sum = 0;
        for (size_t i = 0; i < matched_frames; ++i) sum += squared(positions[i] - other.positions[i]);
        return sum;
    }
};

/// For each of the result's paths, the nearest of the source's. Of equals, it is the one with the same number.
std::vector<uint32_t> nearest_paths(std::span<const ShortPath> source, std::span<const ShortPath> result,
                                    Threads& threads, const Progress& progress);

} // namespace bw
