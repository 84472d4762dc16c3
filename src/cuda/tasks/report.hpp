// The tasks of the passes for a report.
#pragma once

#include "backend/frame_figures.hpp"
#include "cuda/tasks/views.hpp"

namespace bw::cuda {

// ---- The quick method

/// A vertex and its heaviest weight, packed so that the greatest number is of the vertex farthest from all bones, and
/// of several such the first. Weights are never negative, so their bit patterns sort in the same order as their values.
using FarVertex = unsigned long long;
BW_INLINE FarVertex far_vertex(uint32_t vertex, uint32_t weight_bits) {
    return ~(FarVertex(weight_bits) << 32 | vertex);
}
BW_INLINE uint32_t vertex_of(FarVertex far) { return uint32_t(~far); }
BW_INLINE uint32_t weight_bits_of(FarVertex far) { return uint32_t(~far >> 32); }

/// Blocks: `blocks_for(vertices)`. Offers every vertex the bone at `chosen[bone]`, and finds `chosen[bone + 1]`.
struct OfferBone {
    static constexpr bool per_block = true;
    In<Vec3f> rest;
    size_t vertices;
    uint32_t bone;
    Out<FarVertex> chosen; ///< zero at first, but for the first bone's
    Out<Influence> skin;   ///< zero at first
    size_t skin_width;
};

/// Items: vertices.
struct NormalizeWeights {
    Out<Influence> skin;
    size_t skin_width;
};

// ---- Percentiles

/// The state of a radix selection of the number of a given rank. It finds a byte at a time, from the highest.
struct RankSearch {
    uint32_t rank; ///< among the numbers that begin with `bits`
    uint32_t bits;
};
constexpr size_t byte_values = 256;

/// Blocks: searches x `blocks_for(row_length)`. Each row of numbers has two searches. No number is negative.
struct RadixHistogram {
    static constexpr bool per_block = true;
    In<float> rows;
    size_t row_length;
    In<RankSearch> searches;
    int shift;
    Out<uint32_t> counts; ///< `byte_values` for each search; zero at first
};

/// Items: searches. Leaves the counts zero again.
struct RadixSelect {
    Out<RankSearch> searches;
    int shift;
    Out<uint32_t> counts;
};

// ---- Gaps and angles

/// The intermediate results of measuring a run of frames. Each array is ordered by frame.
struct MeasureView {
    FrameRun run;
    Out<float> gaps_mm;
    Out<FrameFigures> parts; ///< one from each block
    size_t parts_each;
    /// Relative to the frame's first vertex. This and the fields below are null unless angles are measured.
    Out<Vec3f> played;
    NormalsView normals;
    size_t triangle_count;
};

struct ShapeOffset {
    uint32_t shape;
    Vec3f position, normal;
};

/// Blocks: frames of the run x `blocks_for(vertices)`, for one mesh.
struct PlayVertices {
    static constexpr bool per_block = true;
    MeasureView view;
    size_t first_vertex, vertices, first_part;
    In<Vec3f> positions, normals;
    SkinView skin;
    In<uint32_t> shape_starts; ///< each vertex's range in `shape_offsets`; missing without shapes
    In<ShapeOffset> shape_offsets;
    In<Affine<double>> joints;
    In<double> amounts;
    size_t joints_each, amounts_each; ///< the strides from one frame to the next
};

/// Blocks: frames of the run x `blocks_for(triangles)`.
struct CompareFacets {
    static constexpr bool per_block = true;
    MeasureView view;
    size_t first_part;
};

/// Blocks: frames of the run.
struct SumFigures {
    static constexpr bool per_block = true;
    MeasureView view;
    In<RankSearch> searches;
    double between; ///< the fraction that interpolates the typical gap between the two searches' results
    Out<FrameFigures> figures;
};

/// Items: vertices.
struct KeepWorst {
    MeasureView view;
    Out<float> worst_mm; ///< the first run sets it, and later runs raise it
};

// ---- Rest stretch

/// The side that ends at each corner of the faces.
struct SidesView {
    In<uint32_t> from, to;
    size_t count;
    Out<SquaredRange> ranges;
};

/// Items: sides. The first run sets the ranges, and later runs widen them.
struct TrackEdgeLengths {
    FrameRun run;
    SidesView sides;
};

/// Blocks: `blocks_for(sides)`.
struct SumEdgeLengths {
    static constexpr bool per_block = true;
    SidesView sides;
    Out<double> parts; ///< one from each block
};

/// Items: sides.
struct FindStretch {
    SidesView sides;
    In<Vec3f> bind_mesh;
    float least;
    Out<float> factors;
};

} // namespace bw::cuda
