// How much a sample of a mesh's edges changes its length from frame to frame.
#pragma once

#include <span>
#include <vector>

#include "core/lists.hpp"
#include "core/math.hpp"
#include "core/subsampling.hpp"

namespace bw {

struct EdgeRange {
    uint32_t from, to;
    float shortest = INFINITY, longest = 0;
};

/// One edge each of faces all over the mesh.
inline std::vector<EdgeRange> sample_edges(const Lists& faces) {
    constexpr size_t most = 2048;
    std::vector<EdgeRange> edges;
    for (const uint32_t face : scattered(faces.size(), most)) {
        const std::span<const uint32_t> corners = faces[face];
        edges.push_back({corners[edges.size() % corners.size()], corners[(edges.size() + 1) % corners.size()]});
    }
    return edges;
}

/// Takes one more frame into their ranges.
inline void widen(std::span<EdgeRange> edges, const Vec3f* positions) {
    for (EdgeRange& edge : edges) {
        const float now = length(positions[edge.to] - positions[edge.from]);
        edge.shortest = smaller(edge.shortest, now);
        edge.longest = larger(edge.longest, now);
    }
}

} // namespace bw
