// A target mesh that follows the source's surface, such as a retopology, a thick version or a level of detail.
#pragma once

#include <functional>

#include "geometry/surface_binding.hpp"
#include "model/problem.hpp"

namespace bw {

/// Each of its vertices is bound to a triangle of the source, as by a wrap or Surface Deform. That motion is what its
/// weights are fitted to and measured against.
class BoundMesh {
public:
    /// It is bound to the nearest of `poses`, which are of the source. The first is the rest pose.
    BoundMesh(const TargetMesh& mesh, const Lists& source_faces, std::span<const std::span<const Vec3f>> poses,
              Threads& threads);

    [[nodiscard]] const TargetMesh& mesh() const { return mesh_; }
    /// Copies at a seam are one point, so that it stays shut.
    [[nodiscard]] const std::vector<uint32_t>& point_of_vertex() const { return point_of_vertex_; }
    /// Where each point is bound. Empty if the source has no face with any area.
    [[nodiscard]] std::span<const SurfacePoint> bindings() const { return bindings_; }
    [[nodiscard]] bool is_on_rest_pose() const { return on_first_pose_; }

    [[nodiscard]] double source_size() const { return size_; }
    /// The points' mean distance from the source's surface.
    [[nodiscard]] double distance() const;
    /// False for a mesh that is in another pose, place or unit.
    [[nodiscard]] bool lies_on_source() const;

    /// Where a vertex is when the source has these positions.
    [[nodiscard]] Vec3f position(size_t vertex, const Vec3f* source) const {
        return bindings_[point_of_vertex_[vertex]].on(source);
    }
    /// The artist's normal there. The mesh must have normals.
    [[nodiscard]] Vec3f normal(size_t vertex, const Vec3f* source) const {
        return bindings_[point_of_vertex_[vertex]].axes(source) * normals_[vertex];
    }

    /// The length of the longest edge that tears, because its ends are bound to parts that move apart. Zero if none
    /// does.
    [[nodiscard]] double longest_tear(Frames& frames) const;

    /// Of each point, over the mesh's edges.
    [[nodiscard]] Lists neighbours() const;

private:
    void for_each_edge(const std::function<void(uint32_t, uint32_t)>& visit) const;

    const TargetMesh& mesh_;
    std::vector<uint32_t> point_of_vertex_;
    std::vector<SurfacePoint> bindings_;
    std::vector<Vec3f> normals_; ///< the artist's, in their triangles' axes; may be empty
    bool on_first_pose_ = true;
    double size_ = 0;
};

} // namespace bw
