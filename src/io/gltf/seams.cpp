#include "io/gltf/seams.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "core/faces.hpp"
#include "io/gltf/triangulate.hpp"

namespace bw::io {
namespace {

constexpr float same_normal = 0.02F; // about a degree: files round them
constexpr float same_value = 1e-6F;
constexpr size_t most_compared = 256; // of a vertex's copies, so that one with very many faces takes linear time

/// The corners at a vertex that one copy of it can serve.
struct Wedge {
    uint32_t vertex;
    uint32_t material;
    uint32_t corner; ///< the first of them; `no_corner` for a vertex on no face
    uint32_t side;   ///< the corners on one side of its hard edges share this
    bool is_copy;
    uint32_t index = 0; ///< in its primitive
};

constexpr uint32_t no_corner = UINT32_MAX;

class SeamSplitter {
public:
    SeamSplitter(const Part& part, const PartMesh& mesh)
        : part_(part), mesh_(mesh), face_of_corner_(mesh.faces.items.size()), wedge_of_corner_(face_of_corner_.size()),
          has_normals_(std::max<size_t>(1, part.materials.size()), !part.omits_flat_normals) {
        for (uint32_t face = 0; face < mesh.faces.size(); ++face) {
            std::fill(face_of_corner_.begin() + mesh.faces.starts[face],
                      face_of_corner_.begin() + mesh.faces.starts[face + 1], face);
            if (smoothing_group_of(face) != flat_shaded) has_normals_[material_of(face)] = true;
        }
        const Lists corners_at = Lists::by_label(mesh.faces.items, part.vertices);
        for (uint32_t vertex = 0; vertex < part.vertices; ++vertex) add_wedges(vertex, corners_at[vertex]);
        if (!part.normals.empty()) smooth_across_file_seams();
    }

    std::vector<Primitive> primitives() {
        std::vector<Primitive> all(has_normals_.size());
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

    [[nodiscard]] uint32_t smoothing_group_of(uint32_t face) const {
        return part_.smoothing_groups.empty() ? flat_shaded + 1 : part_.smoothing_groups[face];
    }

    [[nodiscard]] bool share_normal(uint32_t a, uint32_t b) const {
        const uint32_t face = face_of_corner_[a], other = face_of_corner_[b];
        if (smoothing_group_of(face) != smoothing_group_of(other)) return false;
        if (smoothing_group_of(face) == flat_shaded)
            return !has_normals_[material_of(face)] && !has_normals_[material_of(other)];
        return part_.normals.empty() || length(part_.normals[a] - part_.normals[b]) < same_normal;
    }

    [[nodiscard]] bool share_attributes(size_t a, size_t b) const {
        for (const auto& [name, width, values, per_vertex] : part_.attributes)
            for (size_t i = 0; i < width && !per_vertex; ++i)
                if (!(std::abs(values[width * a + i] - values[width * b + i]) < same_value)) return false;
        return true;
    }

    void add_wedges(uint32_t vertex, std::span<const uint32_t> corners) {
        const size_t first = wedges_.size(), first_side = side_normals_.size();
        for (const uint32_t corner : corners) {
            const size_t skipped = wedges_.size() - std::min(wedges_.size() - first, most_compared);
            const std::span own = std::span(wedges_).subspan(skipped);
            const auto smooth =
                std::ranges::find_if(own, [&](const Wedge& w) { return share_normal(w.corner, corner); });
            const auto side = smooth == own.end() ? uint32_t(side_normals_.size()) : smooth->side;
            const uint32_t material = material_of(face_of_corner_[corner]);
            const auto found = std::ranges::find_if(own, [&](const Wedge& w) {
                return w.side == side && w.material == material && share_attributes(w.corner, corner);
            });
            wedge_of_corner_[corner] = uint32_t(skipped + size_t(found - own.begin()));
            if (smooth == own.end()) side_normals_.push_back(mesh_.normals[vertex]);
            if (found == own.end()) wedges_.push_back({vertex, material, corner, side, !own.empty()});
        }
        const bool is_flat = !corners.empty() && smoothing_group_of(face_of_corner_[corners[0]]) == flat_shaded;
        if (side_normals_.size() > first_side + 1 || is_flat) split_normals(corners, first_side);
        if (!corners.empty()) return;
        // It stays beside the vertex before it, so that the order holds wherever it can.
        const uint32_t material = wedges_.empty() ? material_of(0) : wedges_.back().material;
        wedges_.push_back({vertex, material, no_corner, uint32_t(side_normals_.size()), false});
        side_normals_.push_back(mesh_.normals[vertex]);
    }

    /// At a hard edge, each side takes the normal of its own faces.
    void split_normals(std::span<const uint32_t> corners, size_t first_side) {
        std::vector<Vec3f> sums(side_normals_.size() - first_side, Vec3f::zero());
        for (const uint32_t corner : corners) {
            const std::span<const uint32_t> face = mesh_.faces[face_of_corner_[corner]];
            Vec3f& sum = sums[wedges_[wedge_of_corner_[corner]].side - first_side];
            for (size_t i = 2; i < face.size(); ++i)
                sum += face_normal(mesh_.positions.data(), face[0], face[i - 1], face[i]);
        }
        for (size_t i = 0; i < sums.size(); ++i)
            if (const Vec3d sum = as<double>(sums[i]); length(sum) > 0)
                side_normals_[first_side + i] = as<float>(sum * (1 / length(sum)));
    }

    /// PLY and glTF files split vertices at UV seams themselves. Where the file gave such copies one normal, they
    /// get one again.
    void smooth_across_file_seams() {
        std::vector<const Wedge*> sides; // the first wedge of each
        for (const Wedge& wedge : wedges_)
            if (wedge.corner != no_corner && (sides.empty() || wedge.side > sides.back()->side))
                sides.push_back(&wedge);
        const auto place = [&](const Wedge* wedge) {
            return std::bit_cast<std::array<uint32_t, 3>>(mesh_.positions[wedge->vertex] + Vec3f::zero()); // never -0
        };
        std::ranges::stable_sort(sides, {}, place);
        const std::vector<Vec3f> apart = side_normals_;
        for (size_t begin = 0, end = 0; begin < sides.size(); begin = end) {
            while (end < sides.size() && end - begin < most_compared && place(sides[end]) == place(sides[begin])) ++end;
            const std::span together = std::span(sides).subspan(begin, end - begin);
            for (const Wedge* wedge : together) {
                Vec3f sum = Vec3f::zero();
                bool differ = false;
                for (const Wedge* other : together) {
                    if (!share_normal(wedge->corner, other->corner)) continue;
                    sum += apart[other->side];
                    differ = differ || apart[other->side] != apart[wedge->side];
                }
                if (differ && length(sum) > same_normal) side_normals_[wedge->side] = normalized(sum);
            }
        }
    }

    void add_vertex(Primitive& primitive, Wedge& wedge) const {
        primitive.material = wedge.material;
        wedge.index = uint32_t(primitive.vertices.size());
        primitive.vertices.push_back(wedge.vertex);
        if (has_normals_[wedge.material]) primitive.normals.push_back(side_normals_[wedge.side]);
        primitive.attributes.resize(part_.attributes.size());
        for (size_t index = 0; index < part_.attributes.size(); ++index) {
            const auto& [name, width, values, per_vertex] = part_.attributes[index];
            const size_t row = per_vertex ? wedge.vertex : wedge.corner;
            for (size_t i = 0; i < width; ++i) {
                const float value =
                    row == no_corner || !std::isfinite(values[width * row + i]) ? 0 : values[width * row + i];
                primitive.attributes[index].push_back(name == "COLOR_0" ? std::clamp(value, 0.0F, 1.0F) : value);
            }
        }
    }

    const Part& part_;
    const PartMesh& mesh_;
    std::vector<uint32_t> face_of_corner_, wedge_of_corner_;
    std::vector<bool> has_normals_; ///< for each material
    std::vector<Wedge> wedges_;
    std::vector<Vec3f> side_normals_;
};

} // namespace

std::vector<Primitive> split_at_seams(const Part& part, const PartMesh& mesh) {
    const bool plain =
        part.attributes.empty() && part.normals.empty() && part.smoothing_groups.empty() && part.materials.size() <= 1;
    if (plain && mesh.faces.items.size() == 3 * mesh.faces.size())
        return {{0, first_indices(part.vertices), {}, {mesh.normals.begin(), mesh.normals.end()}, mesh.faces.items}};
    return SeamSplitter(part, mesh).primitives();
}

} // namespace bw::io
