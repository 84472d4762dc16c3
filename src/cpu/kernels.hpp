// The boundary between the CPU backend and its SIMD kernels, which are compiled once for each instruction set.
//
// Only plain data crosses it. The kernels must not use the standard library's containers or Eigen: the
// linker keeps one copy of such inline code, and it could be one that this processor cannot run.
//
// Frames are packed into *blocks* of one frame for each SIMD lane. Lanes past the last frame hold zeros, in
// paths and in poses, and so add nothing to any sum.
#pragma once

#include <cstddef>
#include <cstdint>

#include "backend/simplex.hpp"
#include "backend/step_data.hpp"
#include "core/math.hpp"
#include "model/skin.hpp"

namespace bw::cpu {

constexpr int max_lanes = 16;

/// A point's *path* is its target position on every frame. Paths are stored in tiles of this many points, so that
/// reading is fast both along the frames and across the points.
constexpr size_t path_tile = 16;

/// The index of a point's block in the paths, in units of three SIMD registers.
BW_INLINE size_t path_index(size_t point, size_t block, size_t blocks) {
    return (point / path_tile * blocks + block) * path_tile + point % path_tile;
}

/// A frame for each lane.
struct FrameBlock {
    const Vec3f* positions[max_lanes];
    size_t vertices;
};

/// Packs up to `path_tile` points' paths on one block of frames. The lanes before `first_lane` are left as they are,
/// and those from `end_lane` on are made zero. Those lanes may have any frame.
struct PackTask {
    const FrameBlock& frames;
    const float (&origins)[3][max_lanes]; ///< of unit space
    float scale;
    size_t first_lane;
    size_t end_lane;
    const uint32_t* vertices;
    const uint32_t* stencils; ///< three vertices for each point, or null
    size_t count;
    float* paths;
    float* normal_paths;
};

/// A fit as the kernels see it.
struct FitView {
    size_t frames;
    size_t blocks;
    size_t bones;
    const float* paths;        ///< [tile][block][point in tile][3][lane]
    const float* normal_paths; ///< the same, or null
    float* poses;              ///< [bone][block][12][lane]
    const Vec3f* rest;
    const Vec3f* rest_normals;
    const float* importance;
    const float* weight_cap;
    const Influence* skin;
    size_t skin_width;
    const BoneScaling* scalings; ///< null if no bone scales
};

/// One of the points that a bone influences.
struct PointWeight {
    uint32_t point;
    float weight;
};

/// Sums each bone's moment `w r q'` (see backend/pose_step.hpp), and `r'r`, over some points on one block of frames.
struct MomentTask {
    size_t block = 0;
    size_t first_point = 0;
    size_t end_point = 0;
    /// Each bone's points, rising, from its start on. Without starts, `r` is the target position and not the gap.
    const PointWeight* influences = nullptr;
    const uint32_t* influence_starts = nullptr;
    float normal_weight = 0;
    float tail_weight = 0;
    const BoneMass* bone_masses = nullptr;
    float* sums = nullptr;       ///< out: [bone][12][lane], then [lane]
    uint32_t* scratch = nullptr; ///< one for each bone
};

struct PoseTask {
    size_t block;
    const BoneMass* bone_masses;
    float* moments;                  ///< [bone][12][lane]; may be overwritten
    const uint32_t* coupling_starts; ///< each bone's range in `couplings`
    const Coupling* couplings;
    const BallJoint* joints; ///< null if all bones are free
    ChainStiffness stiffness;
    float damping;
    int iterations;
    float momentum;
    float* previous; ///< laid out like `FitView::poses`: the previous step's result, which is replaced
    float* scratch;  ///< `pose_scratch` for each bone and lane
};

/// Up to one point for each lane.
struct WeightTask {
    const uint32_t* points;
    size_t count;
    const Candidates* candidates;
    int width; ///< the most candidates that any of the points has
    SimplexLimits limits;
    float smoothness;
    float tail_weight;
    float normal_length; ///< the square root of `WeightStep::normal_weight`
    bool losses;         ///< instead of weights, find the error's rise without each own bone
    /// For each point, a slot for each candidate: the heaviest first, or with `losses` in the candidates' order.
    Influence (*out)[max_candidates];
};

/// `Fit::solve_shapes` on some points. The view's paths are the source's.
struct DetailTask {
    size_t first_point;
    size_t end_point;
    size_t keys;
    float normal_weight;
    bool moves_normals;
    float least_gain;
    const float* amounts;  ///< [block][key][lane]
    float* better_amounts; ///< the same; added to
    float* targets;        ///< out: laid out like the paths
    float* normal_targets; ///< the same, or null
    float* scratch;        ///< `detail_scratch` for each block and lane
};

constexpr size_t detail_scratch = 15;

struct MushTask;
struct ShapeTask;
struct PlayTask;
struct SurfaceTask;

struct Kernels {
    const char* name;
    size_t lanes;
    /// Writes some vertices' positions as [vertex][3][lane].
    void (*gather_positions)(const FrameBlock&, const uint32_t* vertices, size_t count, float* out);
    void (*pack_paths)(const PackTask&);
    /// As `Fit::single_errors` for `count` points, whose lists of bones begin at `starts`.
    void (*single_errors)(const FitView&, const uint32_t* points, size_t count, const uint32_t* starts,
                          const uint32_t* bones, float* errors);
    void (*sum_moments)(const FitView&, const MomentTask&);
    void (*fit_rigid)(const FitView&, size_t block, const BoneMass* bone_masses, const float* moments, float error);
    void (*refine_poses)(const FitView&, const PoseTask&);
    void (*solve_weights)(const FitView&, const WeightTask&);
    /// Without `with_offset`, only the error and the worst gap.
    Residual (*residual)(const FitView&, size_t point, bool with_offset);
    void (*solve_detail)(const FitView&, const DetailTask&);
    void (*delta_mush)(const MushTask&);
    void (*fit_shapes)(const ShapeTask&);
    void (*play_vertices)(const PlayTask&);
    void (*compare_surface)(const SurfaceTask&);
};

} // namespace bw::cpu
