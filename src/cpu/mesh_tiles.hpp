// Cuts a mesh into tiles that are small enough to stay in a core's cache on a block of frames.
#pragma once

#include "core/lists.hpp"
#include "core/math.hpp"
#include "core/threads.hpp"

namespace bw::cpu {

/// One tile, which numbers its vertices as they stand in `vertices`. Its own faces are those that begin at its own
/// vertices, so each vertex and each face of the mesh is one tile's own.
struct MeshTile {
    std::vector<uint32_t> vertices; ///< its own, rising; then the other corners of the faces around those, rising
    size_t own_vertices = 0;
    std::vector<uint32_t> triangles; ///< three vertices each, from the fans of those faces; its own come first
    size_t own_triangles = 0;
    std::vector<uint32_t> own_faces;
};

class MeshTiles {
public:
    /// Without `faces`, the tiles have none. With them, `positions` say which vertices are near each other, so that few
    /// faces lie across two tiles.
    MeshTiles(std::span<const Vec3f> positions, const Lists* faces, Threads& threads);

    [[nodiscard]] size_t size() const;

    /// Reuses the memory of `tile`.
    void get(size_t index, MeshTile& tile) const;

private:
    size_t vertices_;
    const Lists* faces_;
    std::vector<uint32_t> order_;  ///< the vertices, tile by tile
    std::vector<uint32_t> places_; ///< of each vertex in that order
    Lists faces_at_;               ///< for each tile, the faces with a corner in it
};

} // namespace bw::cpu
