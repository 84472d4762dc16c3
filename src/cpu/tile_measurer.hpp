// Measures one tile of the mesh after another, on a run of frames. Each thread has its own, with its own memory.
#pragma once

#include "cpu/largest_gaps.hpp"
#include "cpu/mesh_tiles.hpp"
#include "cpu/packed_playback.hpp"

namespace bw::cpu {

/// Longer runs gather each tile less often, and hold more of the largest gaps.
inline size_t frames_per_run(size_t vertices) { return vertices < 20'000 ? 128 : 48; }

/// Some frames, and the models that are posed on them. A *row* is one model on one frame, numbered model by model.
struct MeasuredRun {
    size_t frames;
    std::span<const FrameBlock> blocks;     ///< empty if there is a `source`
    const PackedPlayback* source;           ///< may be null
    std::span<const PackedPlayback> models; ///< the first one's surface is compared too, if the tile has triangles

    [[nodiscard]] size_t rows() const { return models.size() * frames; }
};

class TileMeasurer {
public:
    explicit TileMeasurer(const Kernels& kernels) : kernels_(&kernels) {}

    /// Sets each row's figures of the tile, but for the typical gap, and adds the tile's gaps to each row's `largest`.
    void measure(const MeshTile& tile, const MeasuredRun& run, std::span<FrameFigures> figures,
                 std::span<LargestGaps> largest);

    /// Of that tile: raises each own vertex's worst gap under one model.
    void raise_worst(const MeshTile& tile, size_t model, std::span<float> vertex_worst_mm) const;
    /// Of that tile, as in `SurfaceTask`.
    [[nodiscard]] const float* side_ranges() const { return side_ranges_.data(); }

private:
    void make_room(const MeshTile& tile, const MeasuredRun& run);
    void load_source(const MeshTile& tile, const MeasuredRun& run, size_t block);
    BlockFigures compare(const MeshTile& tile, const PackedPlayback& playback, size_t model, size_t block);

    const Kernels* kernels_;
    std::vector<TileMeshArrays> arrays_; ///< these two for each model, and then for the source
    std::vector<TileMesh> meshes_;
    Floats source_, gaps_, normals_, scratch_, gaps_mm_, worst_gaps_mm_, side_ranges_;
};

} // namespace bw::cpu
