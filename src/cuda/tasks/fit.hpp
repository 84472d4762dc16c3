// The tasks of a fit's steps.
#pragma once

#include "backend/shape_step.hpp"
#include "backend/simplex.hpp"
#include "backend/step_data.hpp"
#include "cuda/tasks/views.hpp"

namespace bw::cuda {

/// A fit as the kernels see it.
///
/// `paths` is the frame matrix. It has a column for each frame and axis, and `channels` rows for each point: its
/// position, and perhaps its normal. So the threads of neighbouring points read neighbouring numbers.
struct FitView {
    size_t points, frames, bones;
    size_t channels;
    Out<float> paths;
    Out<StoredPose> poses; ///< [bone][frame]
    In<Vec3f> given_rest;
    In<Vec3f> offsets;
    In<Vec3f> rest_normals;
    /// These three may be null. Every point then has an importance of one and a cap of one, and is not locked.
    In<float> importance;
    In<float> weight_cap;
    In<uint8_t> locked;
    In<Influence> skin;
    size_t skin_width;
    ListsView neighbours;
    In<BoneScaling> scalings; ///< null if no bone scales
    In<BallJoint> joints;     ///< null if all bones are free
};

// ---- Points

/// Items: frames of the run x points.
struct GatherPaths {
    FitView fit;
    FrameRun run;
    In<uint32_t> vertices;
    In<Triangle> stencils;
    In<Vec3f> origins;
    float scale;
};

/// Items: points. As `Fit::upsample`.
struct Upsample {
    In<Vec3f> rest;
    In<uint32_t> regions;
    ListsView sample_neighbours;
    In<Vec3f> sample_rest, sample_offsets;
    SkinView sample_skin;
    Out<Influence> skin;
    size_t skin_width;
    Out<Vec3f> offsets;
};

struct Trial {
    uint32_t point, bone;
};

/// Items: trials.
struct SingleErrors {
    FitView fit;
    In<Trial> trials;
    Out<float> errors;
};

/// As in `WeightStep`. It gives either a new skin or the losses of the present one's slots.
struct WeightTask {
    FitView fit;
    ListsView trial_bones;
    uint32_t first_trial;
    int candidates;
    SimplexLimits limits;
    uint32_t rounding;
    float smoothness, tail_weight, normal_length;
    Out<Influence> skin;
    Out<float> losses;
};

/// Items: points, with at most N candidates.
template <int N> struct SolveWeights : WeightTask {};

/// Items: points.
struct SolveRest {
    FitView fit;
    In<float> spacing;
    float rest_stiffness;
    Out<float> gaps;    ///< each point's error, then each point's worst
    Out<Vec3f> offsets; ///< missing if they stay
};

// ---- Poses

/// Each bone's ranges in two pools: the points that it influences, and its couplings.
struct BoneLists {
    Out<uint32_t> used; ///< how much of each pool is allocated; zero at first
    Out<uint32_t> point_starts, point_ends, points;
    Out<uint32_t> coupling_starts, coupling_ends;
    Out<Coupling> couplings;
};

/// Blocks: bones. If `lists` is given, masses go with the squared weights, and the lists are filled in, except for the
/// couplings' sums.
struct SumBoneMasses {
    static constexpr bool per_block = true;
    FitView fit;
    In<uint8_t> fixed;
    Out<BoneMass> bone_masses;
    BoneLists lists;
};

/// Blocks: bones x `blocks_per_bone`. Also sets the inertias.
struct SumCouplings {
    static constexpr bool per_block = true;
    static constexpr size_t blocks_per_bone = 8;
    FitView fit;
    Out<BoneMass> bone_masses;
    BoneLists lists;
    float normal_weight;
};

/// Items: points of a tile x bones. Fills the linear blend skinning matrix, which has four rows for each bone. Its
/// product with the tile's rows of the frame matrix, or of the gaps, is the bones' moments.
struct FillSkinningMatrix {
    FitView fit;
    size_t first_point;
    In<BoneMass> bone_masses;
    float normal_weight;
    bool of_gaps; ///< whether it will multiply the gaps, which already include the points' importance
    Out<float> skinning_matrix;
};

/// Blocks: frames. Finds a tile's gaps, each times its weight, in the layout of the frame matrix.
struct WeighGaps {
    static constexpr bool per_block = true;
    FitView fit;
    size_t first_point, points;
    float tail_weight;
    Out<float> gaps;
    Out<float> frame_errors; ///< added to, after the first tile
};

/// Items: bones x frames.
struct FitRigid {
    FitView fit;
    In<BoneMass> bone_masses;
    In<float> moments;
    float error;
};

/// The Gauss-Newton systems of a run of frames.
struct PoseTask {
    FitView fit;
    size_t first_frame;
    In<BoneMass> bone_masses;
    BoneLists lists;
    In<float> moments;
    float damping;
    Out<float> vectors; ///< six numbers for each frame and bone; missing if the systems are not factorised
};

/// Items: frames of the run x bones.
struct BuildSystems {
    PoseTask pose;
    Out<float> matrices; ///< zero at first
    Out<float*> matrix_list, vector_list;
};

/// Counts of the frames whose systems went to cuSOLVER, over all pose steps.
struct Factorisations {
    uint32_t solved;
    uint32_t failed;
};

/// Blocks: frames of the run. Runs conjugate gradients where the factorisation gave no solution, then moves the bones.
struct MoveBones {
    static constexpr bool per_block = true;
    /// For each frame and bone.
    BW_INLINE static size_t scratch_floats(const FitView& fit) { return pose_scratch(fit.scalings || fit.joints) + 12; }
    PoseTask pose;
    In<int32_t> failures; ///< as in `bw_cuda_systems`
    size_t frames;
    int iterations;
    float momentum;
    ChainStiffness stiffness;
    Out<StoredPose> previous;
    Out<float> scratch;
    Out<Factorisations> factorisations; ///< added to
};

// ---- Detail keys

/// As in `ShapeStep`. The fit's paths are the source's.
struct DetailView {
    FitView fit;
    size_t keys;
    In<float> amounts;          ///< [key][frame]
    Out<Detail<float>> offsets; ///< [key][point], and then for each point what its bind pose takes
};

/// Items: points.
struct SolveDetailOffsets {
    DetailView detail;
    bool moves_normals;
};

/// Items: frames x points.
struct SubtractDetail {
    DetailView detail;
    float normal_weight, least_gain;
    Out<float> targets; ///< laid out like the paths
};

/// Blocks: keys x frames.
struct SumDetailAmounts {
    static constexpr bool per_block = true;
    DetailView detail;
    float normal_weight;
    Out<float> better_amounts;
};

} // namespace bw::cuda
