// The arguments of the kernels that measure a tile of a mesh on one block of frames. As in kernels.hpp, they are plain
// data, and the arrays of lanes are aligned for any SIMD width. A tile numbers its own vertices first, and then the
// other corners of their triangles.
#pragma once

#include "cpu/kernels.hpp"

namespace bw::cpu {

struct JointWeight {
    uint32_t joint;
    double weight; ///< a vertex's sum to one
};

/// What one shape adds to one vertex.
struct VertexOffset {
    uint32_t vertex;
    uint32_t shape;
    Vec3f position;
    Vec3f normal;
};

/// A model's vertices in one tile.
struct TileMesh {
    size_t count;
    const Vec3f* positions;
    const Vec3f* normals;
    const uint32_t* weight_starts; ///< as in `Lists`; no list is empty
    const JointWeight* weights;
    const VertexOffset* offsets;
    size_t offset_count;
};

/// The figures of a tile's own vertices and triangles, for each lane.
struct BlockFigures {
    double squares[max_lanes];                    ///< the sum of the squared gaps, in mm
    double low[3][max_lanes], high[3][max_lanes]; ///< the played positions' bounds
    float worst_mm[max_lanes];
    float worst_vertex[max_lanes];                    ///< the first that has that gap
    float facet[2][max_lanes], shading[2][max_lanes]; ///< the sums of a `MeanAngle`
};

/// Skins the vertices, in double precision, and compares them with the source's.
struct PlayTask {
    TileMesh mesh;
    size_t own;
    const double* joints; ///< [joint][half of the block][12][lane in that half]
    const float* amounts; ///< [shape][lane]
    const float* source;  ///< [vertex][3][lane]; if null, only `gaps` is written, and holds the positions
    float* scratch;       ///< [vertex][6][lane], if the mesh has offsets

    float* gaps;          ///< out, or null: [vertex][3][lane], from the source to the played position
    float* normals;       ///< out, or null: the same, the played normals
    float* gaps_mm;       ///< out: [vertex][lane]
    float* worst_gaps_mm; ///< [own vertex][lane]; raised
    BlockFigures* figures;
};

/// Compares the played triangles and normals with the source's.
struct SurfaceTask {
    size_t vertices, own_vertices;
    const uint32_t* triangles; ///< three vertices each; the tile's own come first
    size_t triangle_count, own_triangles;
    const float* source; ///< these three as in `PlayTask`
    const float* gaps;
    const float* normals;
    float* scratch; ///< [vertex][3][lane]

    /// [own triangle][side][2][lane]: the least and the greatest squared length in the source. Side `i` ends at corner
    /// `i`. The first block sets them, and the others widen them.
    float* side_ranges;
    bool is_first_block;
    BlockFigures* figures;
};

} // namespace bw::cpu
