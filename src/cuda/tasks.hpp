// The arguments of each kernel. The library fills these in, and kernels/ has a function `run` for each.
//
// A task runs either one thread for each *item*, or, if it has `per_block`, one thread block for each unit of work. Its
// comment says what the items or the blocks are.
#pragma once

#include <tuple>

#include "backend/frame_figures.hpp"
#include "backend/shape_step.hpp"
#include "backend/simplex.hpp"
#include "backend/step_data.hpp"
#include "model/skin.hpp"

namespace bw::cuda {

/// A pointer into the device's memory. No host pointer becomes one by accident.
template <class T> class Address {
public:
    Address() = default;
    BW_INLINE explicit Address(T* at) : at_(at) {}
    template <class Mutable> BW_INLINE Address(const Address<Mutable>& other) : at_(other.get()) {}

    [[nodiscard]] BW_INLINE T* get() const { return at_; }
    BW_INLINE T& operator[](size_t index) const { return at_[index]; }
    BW_INLINE Address operator+(size_t count) const { return Address(at_ + count); }
    BW_INLINE explicit operator bool() const { return at_ != nullptr; }

private:
    T* at_ = nullptr;
};

template <class T> using In = Address<const T>;
template <class T> using Out = Address<T>;

constexpr unsigned block_size = 128;

/// Includes the fixed bones. The limit comes from a block's shared memory, which holds one bit for each bone.
constexpr size_t most_bones = 32768;

/// Aligned, so that a thread reads it in three loads.
struct alignas(16) StoredPose {
    Affine<float> affine;
};

struct Triangle {
    uint32_t a, b, c;
};

/// `Lists` on the device. Without `starts`, all are empty.
struct ListsView {
    In<uint32_t> starts;
    In<uint32_t> items;
};

/// Some of a job's frames that are on the device together.
struct FrameRun {
    In<Vec3f> store;
    In<uint32_t> slots; ///< each frame's place in the store
    size_t vertices;
    size_t first; ///< among the job's frames
    size_t count;
};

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

// ---- Measuring

/// How many vertices, triangles or gaps one thread block takes.
constexpr size_t items_per_block = 16 * block_size;
BW_INLINE size_t blocks_for(size_t items) { return (items + items_per_block - 1) / items_per_block; }

/// The intermediate results of measuring a run of frames. Each array is ordered by frame.
struct MeasureView {
    FrameRun run;
    Out<float> gaps_mm;
    Out<FrameFigures> parts; ///< one from each block
    size_t parts_each;
    /// Relative to the frame's first vertex. This and the fields below are null unless angles are measured.
    Out<Vec3f> played;
    In<Triangle> triangles;
    size_t triangle_count;
    ListsView triangles_of_vertex;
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
    In<Influence> skin;
    size_t skin_width;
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

/// The state of a radix selection of one frame's gap of a given rank. It finds a byte at a time, from the highest.
struct RankSearch {
    uint32_t rank; ///< among the gaps that begin with `bits`
    uint32_t bits;
};
constexpr size_t byte_values = 256;

/// Blocks: searches x `blocks_for(vertices)`. Each frame has two searches.
struct RadixHistogram {
    static constexpr bool per_block = true;
    MeasureView view;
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

/// Items: edges.
struct TrackEdgeLengths {
    FrameRun run;
    In<uint32_t> from, to;
    Out<float> shortest, longest; ///< the first run sets them, and later runs widen the range
};

using Tasks = std::tuple<GatherPaths, SingleErrors, SolveWeights<8>, SolveWeights<12>, SolveWeights<16>, SolveRest,
                         SumBoneMasses, SumCouplings, FillSkinningMatrix, WeighGaps, FitRigid, BuildSystems, MoveBones,
                         SolveDetailOffsets, SubtractDetail, SumDetailAmounts, PlayVertices, CompareFacets,
                         RadixHistogram, RadixSelect, SumFigures, KeepWorst, TrackEdgeLengths>;

template <class Task, uint32_t place = 0> constexpr uint32_t kernel_of() {
    if constexpr (std::is_same_v<Task, std::tuple_element_t<place, Tasks>>) return place;
    else return kernel_of<Task, place + 1>();
}

} // namespace bw::cuda
