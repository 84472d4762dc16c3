// The tasks of the passes that describe the source, and that finish the solved mesh.
#pragma once

#include "backend/shape_step.hpp"
#include "cuda/tasks/views.hpp"

namespace bw::cuda {

// ---- Frames

/// A box. If a position in it is not finite, it has no upper bound.
struct Extent {
    Vec3f low, high;
};

/// Blocks: frames of the run x `blocks_for(vertices)`.
struct BoundFrames {
    static constexpr bool per_block = true;
    FrameRun run;
    Out<Extent> parts; ///< one from each block
};

constexpr int time_curves = 4;

/// The layout of `TrajectoryFeatures`.
struct alignas(16) StoredFeatures {
    Vec3f rest;
    Vec3f moves[time_curves];
    float zero;
};

/// Items: vertices. Adds the run's frames to the features, and after the last takes the rest pose off them.
struct ProjectTrajectories {
    FrameRun run;
    size_t frames;
    In<Vec3f> rest, origins;
    In<float> curves; ///< [curve][frame]
    float curve_sums[time_curves];
    float scale;
    Out<StoredFeatures> features;
};

/// Items: pairs.
struct FlagSeparating {
    FrameRun run;
    In<uint32_t> pairs; ///< two vertices for each
    float scale, tolerance;
    Out<uint8_t> separates; ///< zero at first
};

// ---- Faces

/// Items: faces.
struct SplitFaces {
    ListsView faces;
    Out<uint32_t> before;    ///< for each corner, the vertex of the one before it in its face
    Out<Triangle> triangles; ///< of each face's fan
};

/// Lists are built by sorting a key for each of their items, with the list's number in its upper bits.
struct ListKeys {
    Out<uint64_t> keys;
    size_t lists; ///< a key with this for its number is in no list
    int item_bits;
};

/// Items: corners. Gives two keys for the side that ends there, which make its two points neighbours.
struct KeySides {
    In<uint32_t> from, to, point_of_vertex;
    ListKeys out;
};

/// Items: triangles. Gives three keys, which put the triangle in its vertices' lists.
struct KeyTriangles {
    In<Triangle> triangles;
    In<uint32_t> shaded_as; ///< as in `NormalsView`
    ListKeys out;
};

/// Items: the sorted keys or the lists' starts, whichever are more.
struct SplitKeys {
    ListKeys sorted;
    size_t count;
    Out<uint32_t> starts, items;
};

// ---- Normals

/// Items: vertices.
struct UnitNormals {
    NormalsView view;
    In<Vec3f> positions;
    Out<Vec3f> normals;
};

/// Items: vertices. Adds the run's frames to the sums, and after the last normalises them.
struct SumRestNormals {
    FrameRun run;
    size_t frames;
    NormalsView view;
    SkinView skin;
    In<StoredPose> poses; ///< [bone][frame]
    float unit_area;
    Out<Vec3f> sums; ///< zero at first
};

// ---- Detail keys

/// Items: frames of the run x vertices.
struct FindMissed {
    FrameRun run;
    NormalsView view;
    In<Vec3f> positions, normals; ///< of the bind mesh
    SkinView skin;
    In<Affine<double>> joints; ///< [frame of the run][joint]
    size_t joint_count;
    Out<Detail<float>> missed;
};

/// Items: vertices, once for each key's offsets and once more for the other sums. All are zero at first.
struct SumMissed {
    FrameRun run;
    In<Detail<float>> missed;
    size_t keys, frames;
    In<float> amounts;          ///< [key][frame]
    Out<Detail<float>> offsets; ///< [vertex][key]
    Out<MissedSums<float>> sums;
};

} // namespace bw::cuda
