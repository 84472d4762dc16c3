#pragma once

#include "geometry/skinner.hpp"

namespace bw {

/// Gives shapes their normals. An engine skins the normals of the bind mesh, and so misses how blended weights tilt
/// the surface. Each shape's normals make up for that too: they are right in the pose that it is for.
class ShapeNormals {
public:
    explicit ShapeNormals(const WeldedMesh& body);

    /// `shapes` are one shape key's, for each mesh, and `skinner` has the pose in which it alone is on.
    void add_to(std::span<Shape> shapes, const Skinner& skinner) const;

private:
    template <class Place> [[nodiscard]] Vec3f normal_at(uint32_t vertex, const Place& place) const;

    const WeldedMesh& body_;
    Lists fans_; ///< for each vertex, pairs of points: the far sides of the triangles that share its normal
    std::vector<Vec3f> at_rest_;
};

} // namespace bw
