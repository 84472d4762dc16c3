#include "io/gltf/seams.hpp"

#include <algorithm>

#include "core/faces.hpp"
#include "io/gltf/triangulate.hpp"

namespace bw::io {
namespace {

constexpr float same_normal = 0.02F; // about a degree: files round them
constexpr float same_uv = 1e-6F;

/// The corners at a vertex that one copy of it can serve.
struct Wedge {
    uint32_t vertex;
    uint32_t material;
    uint32_t corner;          ///< the first of them; `no_corner` for a vertex on no face
    uint32_t smoothing_group; ///< the corners on one side of its hard edges share this
    bool is_copy;
    uint32_t index = 0; ///< in its primitive
};

constexpr uint32_t no_corner = UINT32_MAX;

class SeamSplitter {
public:
    SeamSplitter(const Part& part, const PartMesh& mesh)
        : part_(part), mesh_(mesh), face_of_corner_(mesh.faces.items.size()), wedge_of_corner_(face_of_corner_.size()) {
        for (uint32_t face = 0; face < mesh.faces.size(); ++face)
            std::fill(face_of_corner_.begin() + mesh.faces.starts[face],
                      face_of_corner_.begin() + mesh.faces.starts[face + 1], face);
        const Lists corners_at = Lists::by_label(mesh.faces.items, part.vertices);
        for (uint32_t vertex = 0; vertex < part.vertices; ++vertex) add_wedges(vertex, corners_at[vertex]);
    }

    std::vector<Primitive> primitives() {
        std::vector<Primitive> all(std::max<size_t>(1, part_.materials.size()));
        for (const bool copies : {false, true})
            for (Wedge& wedge : wedges_)
                if (wedge.is_copy == copies) add_vertex(all[wedge.material], wedge);
        std::vector<uint32_t> triangles;
        for (uint32_t face = 0; face < mesh_.faces.size(); ++face) {
            triangles.clear();
            triangulate(mesh_.faces[face], mesh_.positions.data(), triangles);
            for (const uint32_t corner : triangles)
                all[material_of(face)].triangles.push_back(
                    wedges_[wedge_of_corner_[mesh_.faces.starts[face] + corner]].index);
        }
        std::erase_if(all, [](const Primitive& primitive) { return primitive.vertices.empty(); });
        return all;
    }

private:
    [[nodiscard]] uint32_t material_of(uint32_t face) const {
        return part_.face_materials.empty() ? 0 : part_.face_materials[face];
    }

    [[nodiscard]] bool share_normal(uint32_t a, uint32_t b) const {
        return part_.normals.empty() || length(part_.normals[a] - part_.normals[b]) < same_normal;
    }

    [[nodiscard]] bool share_uv(size_t a, size_t b) const {
        const auto close = [&](size_t axis) {
            return std::abs(part_.uvs[2 * a + axis] - part_.uvs[2 * b + axis]) < same_uv;
        };
        return part_.uvs.empty() || (close(0) && close(1));
    }

    void add_wedges(uint32_t vertex, std::span<const uint32_t> corners) {
        const size_t first = wedges_.size(), first_group = group_normals_.size();
        for (const uint32_t corner : corners) {
            const std::span own = std::span(wedges_).subspan(first);
            const auto smooth =
                std::ranges::find_if(own, [&](const Wedge& w) { return share_normal(w.corner, corner); });
            const auto smoothing_group =
                smooth == own.end() ? uint32_t(group_normals_.size()) : smooth->smoothing_group;
            const uint32_t material = material_of(face_of_corner_[corner]);
            const auto found = std::ranges::find_if(own, [&](const Wedge& w) {
                return w.smoothing_group == smoothing_group && w.material == material && share_uv(w.corner, corner);
            });
            wedge_of_corner_[corner] = uint32_t(first + size_t(found - own.begin()));
            if (smooth == own.end()) group_normals_.push_back(mesh_.normals[vertex]);
            if (found == own.end()) wedges_.push_back({vertex, material, corner, smoothing_group, !own.empty()});
        }
        if (group_normals_.size() > first_group + 1) split_normals(corners, first_group);
        if (!corners.empty()) return;
        // It stays beside the vertex before it, so that the order holds wherever it can.
        const uint32_t material = wedges_.empty() ? material_of(0) : wedges_.back().material;
        wedges_.push_back({vertex, material, no_corner, uint32_t(group_normals_.size()), false});
        group_normals_.push_back(mesh_.normals[vertex]);
    }

    /// At a hard edge, each side takes the normal of its own faces.
    void split_normals(std::span<const uint32_t> corners, size_t first_group) {
        std::vector<Vec3f> sums(group_normals_.size() - first_group, Vec3f::zero());
        for (const uint32_t corner : corners) {
            const std::span<const uint32_t> face = mesh_.faces[face_of_corner_[corner]];
            Vec3f& sum = sums[wedges_[wedge_of_corner_[corner]].smoothing_group - first_group];
            for (size_t i = 2; i < face.size(); ++i)
                sum += face_normal(mesh_.positions.data(), face[0], face[i - 1], face[i]);
        }
        for (size_t i = 0; i < sums.size(); ++i)
            if (const Vec3d sum = as<double>(sums[i]); length(sum) > 0)
                group_normals_[first_group + i] = as<float>(sum * (1 / length(sum)));
    }

    void add_vertex(Primitive& primitive, Wedge& wedge) const {
        primitive.material = wedge.material;
        wedge.index = uint32_t(primitive.vertices.size());
        primitive.vertices.push_back(wedge.vertex);
        primitive.normals.push_back(group_normals_[wedge.smoothing_group]);
        for (size_t axis = 0; axis < 2 && !part_.uvs.empty(); ++axis) {
            const float value = wedge.corner == no_corner ? 0 : part_.uvs[2 * size_t(wedge.corner) + axis];
            primitive.uvs.push_back(std::isfinite(value) ? value : 0);
        }
    }

    const Part& part_;
    const PartMesh& mesh_;
    std::vector<uint32_t> face_of_corner_, wedge_of_corner_;
    std::vector<Wedge> wedges_;
    std::vector<Vec3f> group_normals_;
};

} // namespace

std::vector<Primitive> split_at_seams(const Part& part, const PartMesh& mesh) {
    const bool plain = part.uvs.empty() && part.normals.empty() && part.materials.size() <= 1;
    if (plain && mesh.faces.items.size() == 3 * mesh.faces.size())
        return {{0, first_indices(part.vertices), {}, {mesh.normals.begin(), mesh.normals.end()}, mesh.faces.items}};
    return SeamSplitter(part, mesh).primitives();
}

} // namespace bw::io
