// What the kernels of Correctives take. The rules of kernels.hpp hold: plain data, and arrays aligned for any lanes.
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

    const Vec3f* detail; ///< for each corner: what smoothing took from its point at rest, in the corner's own axes
    Vec3f* new_detail;   ///< if not null, the first lane is the rest pose, and its detail is written here instead
    const float* posed;  ///< [point][3][lane]
    float* moves;        ///< the same; out: from the posed points to their targets
    float* scratch;      ///< the same; out: the smoothed points
};

struct ShapeKeyAmount {
    uint32_t shape_key;
    float amount;
};

/// One point for each lane, all with the same keys. Finds the offsets that minimise, over the poses,
/// `weight * |matrix * (sum of amount * offset) - gap|^2`, plus `ridge * |offset|^2` for each key.
struct ShapeTask {
    size_t shape_keys;
    size_t poses;
    const uint32_t* amount_starts; ///< of each pose's keys that are on
    const ShapeKeyAmount* amounts;
    const float* weights;
    float ridge;
    float least_volume;   ///< where a matrix keeps less, the offset's own length is weighed in by the difference
    const float* inverse; ///< keys x keys: of the normal equations, were all matrices rotations

    /// For each pose: while a point's gap there stays above it, its weight is raised. First the aims, then the limits.
    const float *aims, *limits;
    size_t firm_poses; ///< in those after this many, a point's bound is no lower than its gap without keys
    int rounds;        ///< of raising, at most, for each of the two

    const float* matrices; ///< [pose][9][lane]
    const float* gaps;     ///< [pose][3][lane]
    float* offsets;        ///< [key][3][lane]; out
    float* scratch;        ///< `shape_scratch` for each lane
};

BW_INLINE size_t shape_scratch(size_t shape_keys, size_t poses) { return 9 * shape_keys + 2 * poses; }

} // namespace bw::cpu
