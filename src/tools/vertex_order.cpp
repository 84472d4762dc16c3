#include "tools/vertex_order.hpp"

#include "geometry/edge_ranges.hpp"
#include "geometry/nearest_paths.hpp"

namespace bw {
namespace {

struct PairedPaths {
    std::vector<ShortPath> source, result;
};

PairedPaths paths_of(std::span<const uint32_t> vertices, const Problem& problem, const Frames& frames,
                     const Model& model, const Pairing& pairing) {
    PairedPaths paths{std::vector<ShortPath>(vertices.size()), std::vector<ShortPath>(vertices.size())};
    const std::vector<uint32_t> seen = spread_frames(frames.size(), matched_frames);
    frames.subset(seen).for_each_group([&](const FrameGroup& group) {
        for (size_t frame = group.first; frame < group.first + group.positions.size(); ++frame) {
            const ModelPose pose = paired_pose(problem, model, pairing, seen[frame]);
            size_t first = 0;
            for (const uint32_t mesh : pairing.meshes) {
                const PosedMesh posed(model, mesh, pose);
                for (size_t i = 0; i < vertices.size(); ++i) {
                    if (vertices[i] < first || vertices[i] >= first + posed.size()) continue;
                    paths.source[i].positions[frame] = group.positions[frame - group.first][vertices[i]];
                    paths.result[i].positions[frame] = as<float>(posed[vertices[i] - first].position);
                }
                first += posed.size();
            }
        }
    });
    return paths;
}

/// Whether the gaps are a good part of the distances between the source's vertices.
bool is_far_off(const PairedPaths& paths) {
    double gaps = 0, distances = 0;
    for (size_t i = 0; i < paths.source.size(); ++i) {
        gaps += paths.source[i].squared_distance(paths.result[i]);
        distances += paths.source[i].squared_distance(paths.source[0]);
    }
    return gaps > 0.02 * distances;
}

Lists faces_of_result(const Model& model, const Pairing& pairing) {
    Lists faces;
    uint32_t first = 0;
    for (const uint32_t index : pairing.meshes) {
        const Mesh& mesh = model.meshes[index];
        for (size_t face = 0; face < mesh.faces->size(); ++face) {
            for (const uint32_t corner : (*mesh.faces)[face]) faces.items.push_back(first + corner);
            faces.close_list();
        }
        first += uint32_t(mesh.positions.size());
    }
    return faces;
}

/// Whether nearly every edge of `result` has both ends on one face of the source. That allows any triangulation.
bool shares_edges(const Problem& problem, const Lists& result) {
    const std::vector<EdgeRange> edges = sample_edges(result);
    const Lists edges_from = Lists::collect(problem.vertices, [&](const auto& add) {
        for (uint32_t edge = 0; edge < edges.size(); ++edge) add(edges[edge].from, edge);
    });
    std::vector<uint8_t> found(edges.size());
    for (size_t face = 0; face < problem.faces->size(); ++face)
        for (const uint32_t corner : (*problem.faces)[face])
            for (const uint32_t edge : edges_from[corner])
                found[edge] |= uint8_t(std::ranges::count((*problem.faces)[face], edges[edge].to) > 0);
    return double(std::ranges::count(found, 1)) >= 0.9 * double(edges.size());
}

void gather(std::span<Vec3f> vectors, std::span<const uint32_t> order) {
    const std::vector<Vec3f> before(vectors.begin(), vectors.end());
    for (size_t i = 0; i < vectors.size(); ++i) vectors[i] = before[order[i]];
}

} // namespace

std::optional<ReorderedSource> in_order_of_result(const Problem& problem, const Frames& frames, const Model& model,
                                                  const Pairing& pairing, Threads& threads, const Progress& progress) {
    constexpr size_t sampled_vertices = 64;
    if (problem.faces->size() == 0) return {};
    Lists faces = faces_of_result(model, pairing);
    // A regular grid can be numbered in several ways that all give the same edges. Then the paths must leave no doubt.
    const bool same_edges = shares_edges(problem, faces);
    const double much_closer = same_edges ? 0.005 : 0.1; // of the squared gaps
    if (same_edges &&
        !is_far_off(paths_of(scattered(problem.vertices, sampled_vertices), problem, frames, model, pairing)))
        return {};

    const auto [source, result] = paths_of(first_indices(problem.vertices), problem, frames, model, pairing);
    const auto order = std::make_shared<std::vector<uint32_t>>(nearest_paths(source, result, threads, progress));
    double as_given = 0, as_matched = 0;
    for (size_t vertex = 0; vertex < result.size(); ++vertex) {
        as_given += result[vertex].squared_distance(source[vertex]);
        as_matched += result[vertex].squared_distance(source[(*order)[vertex]]);
    }
    if (!(as_matched < much_closer * as_given)) return {};

    const Frames::Edit reorder = [order](Vec3f* positions) { gather({positions, order->size()}, *order); };
    ReorderedSource reordered{problem, frames.edited(std::vector(frames.size(), reorder), matched_frames)};
    reordered.problem.faces = std::make_shared<const Lists>(std::move(faces));
    gather(reordered.problem.rest, *order);
    return reordered;
}

} // namespace bw
