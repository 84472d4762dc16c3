// The arguments of the kernels that fit corrective shape keys. As in kernels.hpp, they are plain data, and the arrays
// are aligned for any SIMD width.
#pragma once

#include "cpu/kernels.hpp"

namespace bw::cpu {

/// A face's corner at some point: the points before and after it.
struct Corner {
    uint32_t previous;
    uint32_t next;
};

/// Delta Mush on one pose for each lane.
struct MushTask {
    size_t points;
    const uint32_t* neighbour_starts; ///< as in `Lists`
    const uint32_t* neighbours;
    const uint32_t* last_neighbours; ///< for each point, the highest of its own number and its neighbours'
    const uint32_t* corner_starts;
    const Corner* corners;
    uint32_t iterations;
    bool length_weight;

    /// For each corner, the offset from its smoothed point to its point at rest, in the corner's own axes.
    const Vec3f* detail;
    Vec3f* new_detail;  ///< if not null, the first lane is the rest pose, and its detail is written here instead
    const float* posed; ///< [point][3][lane]
    float* moves;       ///< [point][3][lane]; out: from the posed points to their targets
    float* scratch;     ///< [point][3][lane]; out: the smoothed points
};

struct ShapeKeyAmount {
    uint32_t shape_key;
    float amount;
};

/// One point for each lane, all with the same shape keys. Finds the offsets that minimise, over the poses, `weight *
/// |matrix * (sum of amount * offset) - gap|^2`, plus `ridge * |offset|^2` for each shape key.
struct ShapeTask {
    size_t shape_keys;
    size_t poses;
    const uint32_t* amount_starts; ///< each pose's range in `amounts`, which lists its active shape keys
    const ShapeKeyAmount* amounts;
    const float* weights;
    float ridge;
    /// Where a matrix's determinant is smaller than this, the offset's squared length is penalised by the difference.
    float least_volume;
    /// The preconditioner, shape keys x shape keys: the inverse of the normal equations if all matrices were rotations.
    const float* inverse;

    const float* goals; ///< while a point's gap in a pose is above that pose's goal, the pose's weight is raised
    size_t firm_poses;  ///< in later poses than this many, a goal is at least the point's uncorrected gap
    int rounds;         ///< the most times that the weights are raised

    const float* matrices; ///< [pose][9][lane]
    const float* gaps;     ///< [pose][3][lane]
    float* offsets;        ///< [shape key][3][lane]; out
    float* scratch;        ///< `shape_scratch` for each lane
};

BW_INLINE size_t shape_scratch(size_t shape_keys, size_t poses) { return 9 * shape_keys + 2 * poses; }

} // namespace bw::cpu
