#include "tools/correct/skipped_parts.hpp"

#include <utility>

#include "core/error.hpp"

namespace bw {
namespace {

constexpr uint32_t least_fading_rings = 3;

std::vector<uint32_t> skipped_vertices(const WeldedMesh& body, const CorrectOptions& options) {
    const std::vector<Mesh>& meshes = body.model.meshes;
    std::vector<uint32_t> vertices = options.skip_vertices;
    for (const uint32_t vertex : vertices)
        require(vertex < body.vertices(), "index_out_of_range", "there is no {kind} {index}: there are {count}",
                "skipped vertex", vertex, body.vertices());
    for (const std::string& name : options.skip_meshes)
        require(std::ranges::count(meshes, name, &Mesh::name) > 0, "mesh_not_found",
                "there is no mesh \"{mesh}\" to [skip](skip_meshes); the meshes are {meshes}", name,
                listed(meshes, &Mesh::name));
    for (size_t mesh = 0; mesh < meshes.size(); ++mesh)
        if (std::ranges::count(options.skip_meshes, meshes[mesh].name) > 0)
            for (uint32_t vertex = body.first_vertex[mesh]; vertex < body.first_vertex[mesh + 1]; ++vertex)
                vertices.push_back(vertex);
    return vertices;
}

} // namespace

std::vector<float> correction_strengths(const WeldedMesh& body, const CorrectOptions& options,
                                        const Deformer& deformer) {
    std::vector<uint32_t> ring = skipped_vertices(body, options);
    if (ring.empty()) return {};
    std::vector<float> strengths(body.size(), 1);
    for (uint32_t& point : ring) strengths[point = body.point_of_vertex[point]] = 0;

    // The fade is as wide as the smoothing reaches, so that it is no steeper than the correction itself.
    const bool smooths = !options.has_paired_target() && deformer.iterations();
    const uint32_t rings = std::max(least_fading_rings, smooths ? uint32_t(std::sqrt(deformer.smoothing)) : 0);
    const Lists neighbours = body.neighbours();
    for (uint32_t step = 1; step < rings; ++step) {
        const float along = float(step) / float(rings);
        for (const uint32_t point : std::exchange(ring, {})) {
            for (const uint32_t other : neighbours[point]) {
                if (strengths[other] < 1) continue;
                strengths[other] = along * along * (3 - 2 * along);
                ring.push_back(other);
            }
        }
    }
    return strengths;
}

} // namespace bw
