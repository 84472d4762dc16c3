#include "skeleton/build_model.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "skeleton/bone_keyframes.hpp"
#include "skeleton/bone_names.hpp"
#include "skeleton/chain_nodes.hpp"
#include "skeleton/parenting.hpp"

namespace bw {
namespace {

/// The rotation, in a parent's space, that lays a bone's axes along these. A mirrored parent reverses them.
Quaternion<double> rotation_onto(const Mat3<double>& parent, const Mat3<double>& axes) {
    const Quaternion<double> q = nearest_rotation(inverse(parent) * axes * std::copysign(1.0, determinant(parent)));
    const double sign = std::copysign(1.0, q.w);
    return {float(sign * q.x), float(sign * q.y), float(sign * q.z), float(sign * q.w)}; // as a file stores it
}

/// Adds a node for each bone before `end` that the skeleton lacks, at its pivot. It has its parent's axes, unless it
/// scales along axes of its own.
void add_free_bones(BakedModel& baked, std::vector<Bone>& bones, std::vector<Affine<double>>& binds,
                    const Skeleton& skeleton, std::span<const BonePlace> places, const Poses& poses,
                    const UnitSpace& space, size_t end) {
    const size_t given = skeleton.bones.size();
    for (size_t bone = given; bone < end; ++bone) {
        const uint32_t parent = choose_parent(skeleton, poses, bone, places[bone], space);
        const auto& [scale, axes] = poses.scalings[bone];
        Trs rest{as<double>(as<float>(inverse(binds[parent]) * as<double>(places[bone].pivot)))};
        if (scale == BoneScale::axes) rest.rotation = rotation_onto(binds[parent].linear, as<double>(axes));
        const uint32_t node = add_node(baked.model, bone_name(baked.prefix, bone - given), parent, rest);
        bones.push_back(
            {node, parent, BoneRole::solved, given > 0 || scale != BoneScale::none ? all_freedoms : rigid_freedoms});
        binds.push_back(binds[parent] * to_matrix(rest));
    }
}

void add_joints(BakedModel& baked, std::span<const Bone> bones, std::span<const Affine<double>> binds) {
    const auto add = [&](uint32_t node) {
        Affine<double> inverse_bind = inverse(binds[node]);
        if (node >= baked.first_new_node) inverse_bind.translation += Vec3d::zero(); // leaves no negative zero
        return baked.binding.add_joint(node, inverse_bind);
    };
    for (const Bone& bone : bones) baked.binding.joint_of_bone.push_back(add(bone.node));
    for (const ChainNodes& chain : baked.chains) add(chain.end); // importers make bones of joints alone
}

/// `skin` is of the paired meshes' vertices, one mesh after another.
void replace_paired_skins(BakedModel& baked, const Skeleton& skeleton, const Skin& skin) {
    auto next = skin.slots.begin();
    for (size_t i = 0; i < skeleton.pairing.meshes.size(); ++i) {
        const uint32_t mesh = skeleton.pairing.meshes[i];
        Skin part(baked.model.meshes[mesh].positions.size(), skin.width);
        next = std::ranges::copy_n(next, std::ssize(part.slots), part.slots.begin()).in;
        replace_skin(baked, mesh, std::move(part), skeleton.mesh_binds[i]);
    }
}

} // namespace

BakedModel build_model(const Skeleton& skeleton, Mesh mesh, const Poses& poses, const UnitSpace& space,
                       const Problem& problem, const KeyframeOptions& options, Threads& threads,
                       std::span<const uint32_t> anchors, std::span<const Chain> chains) {
    BakedModel baked{*skeleton.model, skeleton.pairing, {}, skeleton.first_joints, skeleton.model->nodes.size()};
    std::vector<Bone> bones = skeleton.bones;
    std::vector<Affine<double>> binds = skeleton.binds;
    baked.prefix = free_prefix(baked.model, options.prefix, poses.bones() - bones.size());
    add_free_bones(baked, bones, binds, skeleton, places_of(mesh, poses.bones(), anchors, threads), poses, space,
                   chains.empty() ? poses.bones() : chains.front().first_bone);
    add_chains(baked, bones, binds, chains, space);
    add_joints(baked, bones, binds);
    if (skeleton.pairing.meshes.empty()) baked.add_own(std::move(mesh));
    else if (!skeleton.keeps_weights) replace_paired_skins(baked, skeleton, mesh.skin);
    key_bones(baked, bones, binds, poses, space, problem, options);
    return baked;
}

void replace_skin(BakedModel& baked, uint32_t mesh, Skin skin, const Affine<double>& mesh_bind) {
    Mesh& replaced = baked.model.meshes[mesh];
    SkinBinding binding = replaced.skinned ? SkinBinding{replaced.joints, replaced.inverse_binds, {}} : SkinBinding();
    for (const uint32_t joint : baked.binding.joint_of_bone)
        binding.joint_of_bone.push_back(
            binding.add_joint(baked.binding.joints[joint], as<double>(baked.binding.inverse_binds[joint]) * mesh_bind));
    replaced.skin = std::move(skin);
    binding.apply(replaced);
}

} // namespace bw
