#pragma once

#include "model/play.hpp"

namespace bw {

/// A character's meshes as one surface with its seams shut. Vertices with the same position, weights and shapes
/// are one *point*: they get the same offsets, and so cannot part. Two meshes join only along a border that they
/// share, so levels of detail stay apart. Vertices are numbered mesh after mesh.
struct WeldedMesh {
    struct Bone {
        uint32_t node;
        Affine<float> inverse_bind;
    };

    const Model& model;
    std::vector<Bone> bones;
    std::vector<uint32_t> first_vertex; ///< of each mesh, and then the count
    std::vector<uint32_t> point_of_vertex;
    Lists copies;                 ///< the vertices of each point
    std::vector<Vec3f> positions; ///< in their meshes' own spaces
    Skin skin;   ///< on `bones`, normalised, and heaviest first, which is how dual quaternions are summed
    Lists faces; ///< of the skinned meshes, but for driven garments
    uint32_t representative_point = 0; ///< a point of a skinned mesh, which stands for the character's place and scale

    explicit WeldedMesh(const Model& character);

    [[nodiscard]] size_t size() const { return positions.size(); }
    [[nodiscard]] size_t vertices() const { return point_of_vertex.size(); }
    [[nodiscard]] size_t mesh_of(uint32_t vertex) const {
        return size_t(std::ranges::upper_bound(first_vertex, vertex) - first_vertex.begin()) - 1;
    }

    /// For each point, those that share an edge with it.
    [[nodiscard]] Lists neighbours() const;

    /// The points with the character's own shapes at these amounts.
    void shape(const ModelPose& pose, std::vector<Vec3f>& shaped) const;
};

} // namespace bw
