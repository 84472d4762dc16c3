// The vertices that removing keyframes can move, laid out to be tested again and again.
#pragma once

#include "model/detail_keys.hpp"

namespace bw {

/// One moment as all keyframes play it, and how the remaining ones differ.
struct MomentChange {
    const Affine<float>* worlds;  ///< of each node
    const Affine<float>* changes; ///< added to those
    /// Of each detailed mesh's shapes, one mesh after another.
    const float *amounts, *reduced_amounts;
};

class MovingVertices {
public:
    /// Those on the `moving` nodes, and all of the `detailed` meshes.
    MovingVertices(const Model& model, std::span<const uint8_t> moving, std::span<const KeyedMesh> detailed);

    /// An upper bound on how far this change moves a vertex that the node carries alone, if it has no detail keys.
    [[nodiscard]] float bound(uint32_t node, const Affine<float>& change) const {
        return length(change.translation) + std::sqrt(dot(change.linear, change.linear)) * radii_[node];
    }

    /// Whether the vertices of a node, or of one of the detailed meshes, stay within the tolerance.
    bool node_within(uint32_t node, const MomentChange& moment, float tolerance) {
        return within(node, moment, tolerance);
    }
    bool mesh_within(size_t place, const MomentChange& moment, float tolerance) {
        return within(radii_.size() + place, moment, tolerance);
    }

private:
    struct LocalInfluence {
        uint32_t node;
        float weight;
        Vec3f place; ///< in the node's space
    };
    struct KeyOffset {
        uint32_t amount; ///< its place among a moment's
        Vec3f offset;
    };

    void add_mesh(const Mesh& mesh, std::span<const uint8_t> moving);
    void add_detailed_mesh(const Mesh& mesh, uint32_t first_amount);
    void add_influence(const Mesh& mesh, size_t vertex, const Influence& slot);
    [[nodiscard]] Vec3f move_of(uint32_t vertex, const MomentChange& moment) const;
    bool within(size_t list, const MomentChange& moment, float tolerance);

    // The detailed meshes' vertices come first.
    std::vector<LocalInfluence> influences_;
    std::vector<size_t> starts_{0};
    std::vector<const Mat3<float>*> inverse_binds_; ///< for those vertices' influences
    std::vector<KeyOffset> offsets_;
    std::vector<size_t> offset_starts_{0};

    Lists lists_; ///< the vertices of each node, and then of each detailed mesh
    std::vector<float> radii_;
};

} // namespace bw
