#pragma once

#include <map>

#include "geometry/skinner.hpp"

namespace bw {

/// One shape key: its shape on each mesh that it moves.
using MeshShapes = std::map<size_t, Shape>;

/// Gives shapes their normals. An engine skins the normals of the bind mesh, and so misses how blended weights tilt
/// the surface. Each shape's normals make up for that too: they are right in the pose that it is for.
class ShapeNormals {
public:
    explicit ShapeNormals(const WeldedMesh& body);

    /// `skinner` has the pose in which this shape key alone is on.
    void add_to(MeshShapes& shapes, const Skinner& skinner) const;

private:
    template <class Place> [[nodiscard]] Vec3f normal_at(uint32_t group, const Place& place) const;

    const WeldedMesh& body_;
    // A smoothing group is those copies of a point that share a normal.
    std::vector<uint32_t> group_of_vertex_, point_of_group_;
    Lists fans_;                 ///< for each group, pairs of points: the far sides of its triangles
    std::vector<Vec3f> at_rest_; ///< of each group
};

} // namespace bw
