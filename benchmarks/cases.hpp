#pragma once

#include <array>
#include <filesystem>
#include <vector>

#include "core/math.hpp"

namespace bench {

/// A cache, perhaps made larger.
struct Case {
    std::filesystem::path file;
    uint32_t bones = 16;
    uint32_t cuts = 1;   ///< each triangle's sides are cut into this many parts
    size_t frames = 0;   ///< spread over the same motion; zero for the file's own
    double fraction = 1; ///< of the triangles, from the first on
};

struct Cache {
    size_t vertices = 0;
    std::vector<bw::Vec3f> positions; ///< frame by frame
    std::vector<bw::Vec3f> rest;
    std::vector<uint32_t> triangles;
    double fps = 0;

    [[nodiscard]] size_t frames() const { return positions.size() / vertices; }
};

Cache load(const Case& which);

/// A new vertex: three old ones, each with its barycentric weight, counted in cuts.
using Mix = std::array<std::pair<uint32_t, uint32_t>, 3>;

/// Replaces the triangles, and returns their vertices.
std::vector<Mix> subdivide(std::vector<uint32_t>& triangles, uint32_t cuts);

} // namespace bench
