// A model as the measuring kernels take it: its poses on a run of frames, and its vertices in one tile.
#pragma once

#include "backend/measuring.hpp"
#include "cpu/measure_kernels.hpp"
#include "cpu/packed.hpp"

namespace bw::cpu {

/// The memory of a `TileMesh`.
struct TileMeshArrays {
    std::vector<Vec3f> positions, normals;
    std::vector<uint32_t> weight_starts;
    std::vector<JointWeight> weights;
    std::vector<VertexOffset> offsets;
};

/// The joints and the shapes of all the playback's meshes are numbered through, as their vertices are.
class PackedPlayback {
public:
    PackedPlayback(const Playback& playback, size_t lanes);

    /// Poses the model on some frames. The lanes after the last frame repeat it.
    void pose(size_t first_frame, size_t frames, Threads& threads);

    /// As `PlayTask` takes them, for a block of those frames.
    [[nodiscard]] const double* joints(size_t block) const {
        return joints_.data() + block * joint_count_ * 12 * lanes_;
    }
    [[nodiscard]] const float* amounts(size_t block) const {
        return amounts_.data() + block * shape_is_on_.size() * lanes_;
    }

    /// Some of its vertices, which consist of a few rising runs, with the shapes that are on in those frames.
    TileMesh gather(std::span<const uint32_t> vertices, TileMeshArrays& arrays) const;

private:
    struct Part {
        const Mesh& mesh;
        uint32_t first_vertex, first_joint, first_shape;
    };

    void store_pose(const ModelPose& pose, size_t block, size_t lane);
    void gather_shapes(const Part& part, std::span<const uint32_t> vertices, size_t first,
                       TileMeshArrays& arrays) const;

    const Playback& playback_;
    size_t lanes_;
    std::vector<Part> parts_;
    size_t joint_count_ = 0;
    std::vector<uint8_t> shape_is_on_;
    AlignedArray<double> joints_;
    Floats amounts_;
};

} // namespace bw::cpu
