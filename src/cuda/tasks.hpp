// What each kernel is given. The library fills these in, and kernels/ has a function `run` for each.
//
// A task is run either for each *item*, by one thread, or for each *piece*, by a team of threads.
#pragma once

#include <tuple>

#include "backend/frame_figures.hpp"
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

constexpr unsigned team_size = 128;

/// With the fixed ones: a team marks the bones that it meets in its shared memory.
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
struct Scene {
    size_t points, frames, bones;
    size_t channels;
    Out<float> paths;
    Out<StoredPose> poses; ///< bone by bone
    In<Vec3f> given_rest;
    In<Vec3f> offsets;
    In<Vec3f> rest_normals;
    In<float> importance; ///< these three may be missing: one, one and zero for every point
    In<float> weight_cap;
    In<uint8_t> locked;
    In<Influence> skin;
    size_t skin_width;
    ListsView neighbours;
};

// ---- Points

/// Items: frames of the run x points.
struct GatherPaths {
    Scene scene;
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
    Scene scene;
    In<Trial> trials;
    Out<float> errors;
};

/// As in `WeightStep`. It gives either a new skin or the losses of the present one's slots.
struct WeightTask {
    Scene scene;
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
    Scene scene;
    In<float> spacing;
    float rest_stiffness;
    Out<float> gaps;    ///< each point's error, then each point's worst
    Out<Vec3f> offsets; ///< missing if they stay
};

// ---- Poses

/// Each bone's share of two pools: its slots in the skin, and its couplings.
struct BoneLists {
    Out<uint32_t> used; ///< of each pool; zero at first
    Out<uint32_t> member_starts, member_ends, members;
    Out<uint32_t> coupling_starts, coupling_ends;
    Out<Coupling> couplings;
};

/// Pieces: bones. With `lists`, masses go by squared weight and the lists are filled, all but the couplings' sums.
struct WeighBones {
    static constexpr bool for_teams = true;
    Scene scene;
    In<uint8_t> fixed;
    Out<Body> bodies;
    BoneLists lists;
};

/// Pieces: bones x `shares`. Also sets the inertias.
struct SumCouplings {
    static constexpr bool for_teams = true;
    static constexpr size_t shares = 8;
    Scene scene;
    Out<Body> bodies;
    BoneLists lists;
    float normal_weight;
};

/// Items: points of a tile x bones. The matrix that takes the tile's rows of the frame matrix, or of the gaps, to the
/// bones' moments. It has four rows for each bone.
struct FillLevers {
    Scene scene;
    size_t first_point;
    In<Body> bodies;
    float normal_weight;
    bool of_gaps; ///< which bring the points' importance with them
    Out<float> levers;
};

/// Pieces: frames. A tile's gaps, each times how much it counts, laid out as the frame matrix is.
struct WeighGaps {
    static constexpr bool for_teams = true;
    Scene scene;
    size_t first_point, points;
    float tail_weight;
    Out<float> gaps;
    Out<float> frame_errors; ///< added to, after the first tile
};

/// Items: bones x frames.
struct FitRigid {
    Scene scene;
    In<Body> bodies;
    In<float> moments;
};

/// The Gauss-Newton systems of a run of frames.
struct PoseTask {
    Scene scene;
    size_t first_frame;
    In<Body> bodies;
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

/// Pieces: frames of the run. Iterates where there is no solution yet, then moves the bones.
struct MoveBones {
    static constexpr bool for_teams = true;
    static constexpr size_t scratch_floats = pose_scratch + 12; ///< for each frame and bone
    PoseTask pose;
    In<int32_t> failures; ///< as in `bw_cuda_systems`
    size_t frames;
    int iterations;
    float momentum;
    Out<StoredPose> previous;
    Out<float> scratch;
};

// ---- Measuring

/// The vertices, triangles or gaps that one team takes.
constexpr size_t piece_items = 16 * team_size;
BW_INLINE size_t pieces_of(size_t items) { return (items + piece_items - 1) / piece_items; }

/// What is known so far of a run of frames. Each array goes frame by frame.
struct Gauging {
    FrameRun run;
    Out<float> gaps_mm;
    Out<FrameFigures> parts; ///< from each piece
    size_t parts_each;
    Out<Vec3f> played; ///< about the frame's first vertex. This and the rest are missing without the angles
    In<Triangle> triangles;
    size_t triangle_count;
    ListsView triangles_of_vertex;
};

struct ShapeOffset {
    uint32_t shape;
    Vec3f position, normal;
};

/// Pieces: frames of the run x `pieces_of(vertices)`, for one mesh.
struct PlayVertices {
    static constexpr bool for_teams = true;
    Gauging gauging;
    size_t first_vertex, vertices, first_part;
    In<Vec3f> positions, normals;
    In<Influence> skin;
    size_t skin_width;
    In<uint32_t> shape_starts; ///< each vertex's range in `shape_offsets`; missing without shapes
    In<ShapeOffset> shape_offsets;
    In<Affine<double>> joints;
    In<double> amounts;
    size_t joints_each, amounts_each; ///< from one frame's to the next
};

/// Pieces: frames of the run x `pieces_of(triangles)`.
struct CompareFacets {
    static constexpr bool for_teams = true;
    Gauging gauging;
    size_t first_part;
};

/// The search for the gap of some rank on one frame, a byte at a time from the highest.
struct RankSearch {
    uint32_t rank; ///< among the gaps that begin with `bits`
    uint32_t bits;
};
constexpr size_t byte_values = 256;

/// Pieces: searches x `pieces_of(vertices)`. Each frame has two searches.
struct CountBytes {
    static constexpr bool for_teams = true;
    Gauging gauging;
    In<RankSearch> searches;
    int shift;
    Out<uint32_t> counts; ///< `byte_values` for each search; zero at first
};

/// Items: searches. Leaves the counts zero again.
struct PickByte {
    Out<RankSearch> searches;
    int shift;
    Out<uint32_t> counts;
};

/// Pieces: frames of the run.
struct SumFigures {
    static constexpr bool for_teams = true;
    Gauging gauging;
    In<RankSearch> searches;
    double between; ///< where the typical gap lies from the first search's to the second's
    Out<FrameFigures> figures;
};

/// Items: vertices.
struct KeepWorst {
    Gauging gauging;
    Out<float> worst_mm; ///< raised, after the first run
};

/// Items: sides.
struct WidenSides {
    FrameRun run;
    In<uint32_t> from, to;
    Out<float> shortest, longest; ///< widened, after the first run
};

using Tasks = std::tuple<GatherPaths, SingleErrors, SolveWeights<8>, SolveWeights<12>, SolveWeights<16>, SolveRest,
                         WeighBones, SumCouplings, FillLevers, WeighGaps, FitRigid, BuildSystems, MoveBones,
                         PlayVertices, CompareFacets, CountBytes, PickByte, SumFigures, KeepWorst, WidenSides>;

template <class Task, uint32_t place = 0> constexpr uint32_t kernel_of() {
    if constexpr (std::is_same_v<Task, std::tuple_element_t<place, Tasks>>) return place;
    else return kernel_of<Task, place + 1>();
}

} // namespace bw::cuda
