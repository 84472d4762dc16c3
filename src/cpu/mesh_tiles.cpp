#include "cpu/mesh_tiles.hpp"

#include <bit>

#include "core/gather.hpp"
#include "core/statistics.hpp"
#include "core/subsampling.hpp"

namespace bw::cpu {
namespace {

constexpr uint32_t tile_vertices = 512;

float typical_edge(std::span<const Vec3f> positions, const Lists& faces) {
    std::vector<float> lengths;
    for (const uint32_t face : scattered(faces.size(), 256))
        lengths.push_back(length(positions[faces[face][1]] - positions[faces[face][0]]));
    return lengths.empty() ? 0 : float(percentile(lengths, 50));
}

/// The vertices in the Morton order of a grid's cells. The grid repeats, so a far piece does not make it coarse.
std::vector<uint32_t> spatial_order(std::span<const Vec3f> positions, const Lists& faces, Threads& threads) {
    constexpr float edges_across_cell = 12;
    const float cells_per_unit = ratio(1.0F, edges_across_cell * typical_edge(positions, faces));
    const auto bits = uint32_t(std::min<size_t>(6, std::bit_width(positions.size()) / 3));
    std::vector<uint32_t> spread(size_t(1) << bits); // each number with two zeros between its bits
    for (uint32_t i = 1; i < spread.size(); ++i) spread[i] = spread[i / 2] << 3 | (i & 1);
    const auto along = [&](float coordinate) {
        constexpr double limit = 1e12;
        const double cell = larger(smaller(double(coordinate * cells_per_unit), limit), -limit); // also of a NaN
        return spread[size_t(int64_t(cell + limit)) & (spread.size() - 1)];
    };
    return collect_in_parallel(size_t(1) << 3 * bits, positions.size(), threads,
                               [&](uint32_t vertex, const auto& add) {
                                   const Vec3f& p = positions[vertex];
                                   add(along(p.x) | along(p.y) << 1 | along(p.z) << 2, vertex);
                               })
        .items;
}

} // namespace

MeshTiles::MeshTiles(std::span<const Vec3f> positions, const Lists* faces, Threads& threads)
    : vertices_(positions.size()), faces_(faces) {
    if (faces == nullptr) return;
    order_ = spatial_order(positions, *faces, threads);
    places_ = large_array<uint32_t>(vertices_, threads);
    threads.tiles(vertices_, tile_vertices, [&](size_t begin, size_t end, unsigned) {
        std::stable_sort(order_.begin() + ptrdiff_t(begin), order_.begin() + ptrdiff_t(end)); // fast on sorted runs
        for (size_t place = begin; place < end; ++place) places_[order_[place]] = uint32_t(place);
    });
    faces_at_ = collect_in_parallel(size(), faces->size(), threads, [&](uint32_t face, const auto& add) {
        uint32_t previous = UINT32_MAX;
        for (const uint32_t corner : (*faces)[face])
            if (const uint32_t tile = places_[corner] / tile_vertices; std::exchange(previous, tile) != tile)
                add(tile, face); // a face that comes back to a tile is in its list twice in a row
    });
}

size_t MeshTiles::size() const { return (vertices_ + tile_vertices - 1) / tile_vertices; }

void MeshTiles::get(size_t index, MeshTile& tile) const {
    const auto first = uint32_t(index * tile_vertices),
               own = uint32_t(std::min<size_t>(tile_vertices, vertices_ - first));
    std::vector<uint32_t>&vertices = tile.vertices, &triangles = tile.triangles;
    tile.own_vertices = own;
    vertices.resize(own);
    if (faces_ == nullptr) return std::iota(vertices.begin(), vertices.end(), first);

    std::copy_n(&order_[first], own, vertices.begin());
    const auto is_own = [&](uint32_t vertex) { return places_[vertex] - first < own; };
    triangles.clear();
    tile.own_faces.clear();
    for (const bool of_own_faces : {true, false}) {
        tile.own_triangles = triangles.size() / 3;
        uint32_t previous = UINT32_MAX;
        for (const uint32_t face : faces_at_[index]) {
            const std::span<const uint32_t> corners = (*faces_)[face];
            if (std::exchange(previous, face) == face || is_own(corners[0]) != of_own_faces) continue;
            if (of_own_faces) tile.own_faces.push_back(face);
            for (size_t i = 2; i < corners.size(); ++i)
                for (const uint32_t corner : {corners[0], corners[i - 1], corners[i]}) triangles.push_back(corner);
        }
    }

    std::ranges::remove_copy_if(triangles, std::back_inserter(vertices), is_own);
    std::sort(vertices.begin() + own, vertices.end());
    vertices.erase(std::unique(vertices.begin() + own, vertices.end()), vertices.end());
    for (uint32_t& corner : triangles)
        corner = is_own(corner)
                     ? places_[corner] - first
                     : uint32_t(std::lower_bound(vertices.begin() + own, vertices.end(), corner) - vertices.begin());
}

} // namespace bw::cpu
