// A bake's model, with what the stages after the solve must know of it.
#pragma once

#include "solve/measure/measure.hpp"

namespace bw {

/// A mesh's joints, and which of them each of a decomposition's bones is.
struct Binding {
    std::vector<uint32_t> joints;
    std::vector<Affine<float>> inverse_binds;
    std::vector<uint32_t> joint_of_bone;

    /// Returns the node's joint. One that is there already keeps its inverse bind.
    uint32_t add_joint(uint32_t node, const Affine<double>& inverse_bind);

    /// `binds` are all nodes' world matrices when bound.
    void add_bones(std::span<const uint32_t> nodes, std::span<const Affine<double>> binds);

    /// To a mesh whose skin is on the decomposition's bones.
    void apply(Mesh& mesh) const;
};

struct Baked {
    Model model;
    Pairing pairing;
    std::vector<uint8_t> keyed; ///< flags of the nodes whose channels in the paired clips are the bake's
    Binding binding;            ///< for a mesh that lies in the world, in the solve's rest pose
    bool own_is_new = false;    ///< whether the problem's mesh was added

    [[nodiscard]] bool owns(const Channel& channel) const {
        return channel.property != Property::amounts && keyed[channel.target] != 0;
    }

    /// Binds the problem's mesh, and adds it last.
    void add_own(Mesh mesh);

    /// Binds a target and returns its place: before the problem's mesh if that is new, which so stays last.
    size_t add_target(Mesh mesh);
};

} // namespace bw
