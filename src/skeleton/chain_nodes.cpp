#include "skeleton/chain_nodes.hpp"

#include "model/transform.hpp"
#include "skeleton/bone_names.hpp"

namespace bw {
namespace {

/// The rotation whose Y axis is `along`, and whose Z axis is as near to `facing` as can be.
Quaternion<double> rotation_along(const Vec3d& along, const Vec3d& facing) {
    const Vec3d y = normalized(along);
    Vec3d x = cross(y, normalized(facing));
    if (length(x) < 1e-3) x = cross(y, std::abs(y.x) < 0.5 ? Vec3d{1, 0, 0} : Vec3d{0, 1, 0});
    x = normalized(x);
    const Quaternion<double> q = to_quaternion({x, y, cross(x, y)});
    const double sign = std::copysign(1.0, q.w);
    return {float(sign * q.x), float(sign * q.y), float(sign * q.z), float(sign * q.w)}; // as a file stores it
}

/// The rest pose of a chain's first bone, in its parent's space.
Trs first_rest(const Chain& chain, const Affine<double>& to_parent, const UnitSpace& space) {
    const Vec3d head = to_parent * space.unplace_rest(chain.joints[0]);
    return {as<double>(as<float>(head)), rotation_along(to_parent * space.unplace_rest(chain.joints[1]) - head,
                                                        to_parent.linear * as<double>(chain.facing))};
}

/// That of a later bone or of the end node. It swings from its parent's direction, with no twist.
Trs later_rest(const Chain& chain, size_t joint, const Affine<double>& to_parent, const UnitSpace& space) {
    Trs rest{{0, float((to_parent * space.unplace_rest(chain.joints[joint])).y), 0}};
    if (joint == chain.bones()) return rest;
    const Vec3d along = normalized(to_parent * space.unplace_rest(chain.joints[joint + 1]) - rest.translation);
    const Quaternion<double> swing{along.z, 0, -along.x, 1 + along.y};
    const bool turns_back = dot(swing, swing) < 1e-12;
    rest.rotation = rotation_along(along, turns_back ? Vec3d{0, 0, 1} : to_matrix(swing).z);
    return rest;
}

} // namespace

void add_chains(BakedModel& baked, std::vector<Bone>& bones, std::vector<Affine<double>>& binds,
                std::span<const Chain> chains, const UnitSpace& space) {
    const auto add_joint = [&](const Chain& chain, size_t joint, uint32_t parent) {
        const Affine<double> to_parent = inverse(binds[parent]);
        const Trs rest = joint == 0 ? first_rest(chain, to_parent, space) : later_rest(chain, joint, to_parent, space);
        binds.push_back(binds[parent] * to_matrix(rest));
        return add_node(baked.model, chain_bone_name(baked.prefix, chain, joint), parent, rest);
    };
    for (const Chain& chain : chains) {
        baked.chains.push_back(
            {chain_name(baked.prefix, chain), uint32_t(baked.model.nodes.size()), uint32_t(chain.bones()), 0});
        for (size_t joint = 0; joint < chain.bones(); ++joint) {
            const uint32_t parent = bones[joint == 0 ? chain.parent : bones.size() - 1].node;
            const bool may_undo_scale = joint == 0 && parent < baked.first_new_node;
            bones.push_back({add_joint(chain, joint, parent), parent, BoneRole::solved, {true, false, may_undo_scale}});
        }
    }
    for (size_t i = 0; i < chains.size(); ++i) {
        ChainNodes& nodes = baked.chains[i];
        nodes.end = add_joint(chains[i], nodes.bones, nodes.first + nodes.bones - 1);
    }
}

ChainFlags find_chains(const Model& model) {
    ChainFlags flags{std::vector<uint8_t>(model.nodes.size()), std::vector<uint8_t>(model.nodes.size())};
    for (size_t node = 0; node < model.nodes.size(); ++node)
        if (const auto name = parse_chain_bone_name(model.nodes[node].name); name && model.nodes[node].parent >= 0)
            (name->is_end ? flags.ends : flags.bones)[node] = 1;
    return flags;
}

} // namespace bw
