// A whole mesh's offsets in detail keys whose amounts are known, by the arithmetic of backend/shape_step.hpp. The solve
// takes a point's normal from one triangle near it. This takes it from all its faces, as the source is lit.
#pragma once

#include "backend/backend.hpp"
#include "backend/shape_step.hpp"
#include "core/progress.hpp"
#include "core/threads.hpp"
#include "model/model.hpp"

namespace bw {

/// A mesh's motion on the frames that have amounts.
struct DetailSource {
    const Mesh& mesh;
    std::span<const uint32_t> point_of_vertex; ///< seam copies have the same one
    bool has_artists_normals;                  ///< else the mesh's are those of its faces
    Frames frames;
    /// On one of those frames, each joint's matrix from the bind pose into the world.
    std::function<std::vector<Affine<double>>(size_t frame)> joints;
};

struct DetailOffsets {
    size_t keys = 0;
    std::vector<Detail<float>> offsets; ///< [vertex][key]
    /// The sums of squares that the keys leave, over all vertices and frames.
    double position_error = 0, normal_error = 0;

    [[nodiscard]] size_t vertices() const { return offsets.size() / keys; }
    [[nodiscard]] std::span<Detail<float>> operator[](size_t vertex) { return {&offsets[vertex * keys], keys}; }
    [[nodiscard]] std::span<const Detail<float>> operator[](size_t vertex) const {
        return {&offsets[vertex * keys], keys};
    }
};

/// The amounts are orthonormal. If `bind_normals` is not empty, those take the mean of what the normals miss, so that
/// no key is spent on it.
DetailOffsets solve_offsets(DetailSource& source, const DetailAmounts& amounts, std::span<Vec3f> bind_normals,
                            Passes& passes, const Progress& progress);

} // namespace bw
