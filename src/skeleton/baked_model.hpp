// A bake's model, with what the stages after the solve must know of it.
#pragma once

#include "model/detail_keys.hpp"
#include "model/pairing.hpp"
#include "skeleton/chain.hpp"
#include "skeleton/skin_binding.hpp"

namespace bw {

struct BakedModel {
    Model model;
    Pairing pairing;
    std::vector<uint8_t> keyed; ///< flags of the nodes whose channels in the paired clips are the bake's
    SkinBinding binding;        ///< for a mesh that lies in the world, in the solve's rest pose
    size_t first_new_node = 0;
    bool own_is_new = false;                ///< whether the problem's mesh was added
    std::vector<uint32_t> driven_clips{};   ///< the others in which a driver has keyed those nodes
    std::string prefix{};                   ///< of the new bones' names
    std::vector<std::string> detail_keys{}; ///< whose amounts in the paired clips are the bake's
    std::vector<KeyedMesh> detailed{};      ///< the meshes that have those
    std::vector<ChainNodes> chains{};

    /// They are the nodes from `first_new_node` on, but for the chains' end nodes, which come last.
    [[nodiscard]] size_t new_bones() const { return model.nodes.size() - first_new_node - chains.size(); }

    [[nodiscard]] bool owns(const Channel& channel) const {
        return channel.property == Property::amounts ? has_amounts_of(channel, detailed) : keyed[channel.target] != 0;
    }

    /// Binds the problem's mesh, and adds it last.
    void add_own(Mesh mesh);

    /// Binds a target mesh and returns its place. If the problem's mesh is new, the target mesh goes before it, so that
    /// it stays last.
    size_t add_target(Mesh mesh);
};

} // namespace bw
