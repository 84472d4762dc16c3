#include "geometry/bound_mesh.hpp"

#include <tuple>
#include <utility>

#include "core/bounds.hpp"
#include "core/statistics.hpp"
#include "core/subsampling.hpp"

namespace bw {
namespace {

/// The mean distance from the source, as a fraction of the source's size, up to which a mesh lies on it.
constexpr double most_distance = 0.05;

/// Numbers the vertices' distinct positions, as they first come.
std::vector<Vec3f> distinct(std::span<const Vec3f> positions, std::vector<uint32_t>& point_of_vertex) {
    const std::vector<uint32_t> order = ranked(
        positions.size(), [&](uint32_t v) { return std::tuple(positions[v].x, positions[v].y, positions[v].z); });
    point_of_vertex = first_indices(positions.size());
    for (size_t i = 1; i < order.size(); ++i)
        if (positions[order[i]] == positions[order[i - 1]]) point_of_vertex[order[i]] = point_of_vertex[order[i - 1]];

    std::vector<Vec3f> points;
    for (uint32_t vertex = 0; vertex < positions.size(); ++vertex) {
        const uint32_t first = point_of_vertex[vertex];
        point_of_vertex[vertex] = first == vertex ? uint32_t(points.size()) : point_of_vertex[first];
        if (first == vertex) points.push_back(positions[vertex]);
    }
    return points;
}

double mean_distance(std::span<const SurfacePoint> bindings) {
    double sum = 0;
    for (const SurfacePoint& binding : bindings) sum += length(binding.offset);
    return sum / double(bindings.size());
}

} // namespace

BoundMesh::BoundMesh(const TargetMesh& mesh, const Lists& source_faces, std::span<const std::span<const Vec3f>> poses,
                     Threads& threads)
    : mesh_(mesh) {
    constexpr double clearly_nearer = 0.9;
    const std::vector<Vec3f> points = distinct(mesh.positions, point_of_vertex_);
    std::span<const Vec3f> lies_on;
    for (const std::span<const Vec3f> pose : poses) {
        if (std::ranges::equal(pose, lies_on)) continue;
        std::vector<SurfacePoint> bindings = bind_to_surface(points, source_faces, pose, threads);
        if (bindings.empty()) return;
        if (!bindings_.empty() && mean_distance(bindings) >= clearly_nearer * mean_distance(bindings_)) continue;
        on_first_pose_ = bindings_.empty();
        bindings_ = std::move(bindings);
        lies_on = pose;
    }

    size_ = checked_box(lies_on, "the source").diagonal();
    if (lies_on_source()) keep_to_one_fold(bindings_, points, neighbours(), source_faces, lies_on);
    for (size_t vertex = 0; vertex < mesh.normals.size(); ++vertex)
        normals_.push_back(transposed(bindings_[point_of_vertex_[vertex]].axes(lies_on.data())) * mesh.normals[vertex]);
}

double BoundMesh::distance() const { return mean_distance(bindings_); }

bool BoundMesh::lies_on_source() const { return !bindings_.empty() && distance() <= most_distance * size_; }

Lists BoundMesh::neighbours() const {
    Lists lists = Lists::collect(bindings_.size(), [&](const auto& add) {
        for_each_edge([&](uint32_t a, uint32_t b) {
            add(point_of_vertex_[a], point_of_vertex_[b]);
            add(point_of_vertex_[b], point_of_vertex_[a]);
        });
    });
    lists.drop_repeats(bindings_.size());
    return lists;
}

void BoundMesh::for_each_edge(const std::function<void(uint32_t, uint32_t)>& visit) const {
    for (size_t face = 0; face < mesh_.faces->size(); ++face) {
        const std::span<const uint32_t> corners = (*mesh_.faces)[face];
        for (size_t i = 0; i < corners.size(); ++i) visit(corners[i], corners[(i + 1) % corners.size()]);
    }
}

double BoundMesh::longest_tear(Frames& frames) const {
    constexpr double torn_stretch = 3, torn_fraction = 0.05; // of the source's size
    constexpr size_t frames_seen = 8;
    double longest = 0;
    frames.subset(spread_frames(frames.size(), frames_seen)).for_each_group([&](const FrameGroup& group) {
        std::vector<Vec3f> carried(bindings_.size());
        for (const Vec3f* source : group.positions) {
            std::ranges::transform(bindings_, carried.begin(),
                                   [&](const SurfacePoint& binding) { return binding.on(source); });
            const double grown =
                std::max(1.0, checked_box(std::span(source, frames.vertices()), "a frame").diagonal() / size_);
            for_each_edge([&](uint32_t a, uint32_t b) {
                const double now = length(carried[point_of_vertex_[a]] - carried[point_of_vertex_[b]]);
                const double given = length(mesh_.positions[a] - mesh_.positions[b]);
                if (now > grown * (torn_stretch * given + torn_fraction * size_)) longest = std::max(longest, now);
            });
        }
    });
    return longest;
}

} // namespace bw
