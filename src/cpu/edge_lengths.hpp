// The range of each edge's length in the source, and the rest stretch that follows from them.
#pragma once

#include "backend/frame_figures.hpp"
#include "cpu/mesh_tiles.hpp"

namespace bw::cpu {

/// An edge counts once for each face that has it as a side.
class EdgeLengths {
public:
    /// There must be a face.
    EdgeLengths(const Lists& faces, Threads& threads);

    /// Takes the `side_ranges` of a `SurfaceTask`. Threads may do this for different tiles at once.
    void widen(const MeshTile& tile, const float* side_ranges, size_t lanes);

    /// As in `Measurements`, after the lengths in `rest`, unless that is empty. It uses the ranges up.
    double rest_stretch(std::span<const Vec3f> rest, std::span<const Vec3f> bind_mesh) &&;

private:
    [[nodiscard]] SquaredRange range_of(size_t side) const { return {shortest_[side], longest_[side]}; }
    void widen(size_t side, float shortest, float longest);

    const Lists& faces_;
    Threads& threads_;
    std::vector<float> shortest_, longest_; ///< squared, for the side that ends at each corner
};

} // namespace bw::cpu
