// Cuts a mesh into strips of neighbouring strands, one for each chain, by k-means on the strands' two ends.
#pragma once

#include <optional>

#include "skeleton/chain.hpp"
#include "solver/chains/strands.hpp"

namespace bw {

struct StrandEnds {
    Vec3f root, tip;

    friend StrandEnds operator+(const StrandEnds& a, const StrandEnds& b) { return {a.root + b.root, a.tip + b.tip}; }
    friend StrandEnds operator-(const StrandEnds& a, const StrandEnds& b) { return {a.root - b.root, a.tip - b.tip}; }
    friend StrandEnds operator*(const StrandEnds& a, float s) { return {a.root * s, a.tip * s}; }
    friend float dot(const StrandEnds& a, const StrandEnds& b) { return dot(a.root, b.root) + dot(a.tip, b.tip); }
    friend float squared(const StrandEnds& a) { return dot(a, a); }
};

inline StrandEnds ends_of(const StrandPoint& point) { return {point.root, point.tip}; }

struct Strip {
    StrandEnds centre;
    Side side = Side::none;         ///< one on the left is followed by its mirror image
    std::vector<uint32_t> points{}; ///< may be empty on one side, but not on both
};

/// At most `count` strips, of the points that are not held. With a plane, each is its own mirror image or has one.
std::vector<Strip> cut_strips(std::span<const StrandPoint> points, size_t count,
                              const std::optional<MirrorPlane>& plane);

} // namespace bw
