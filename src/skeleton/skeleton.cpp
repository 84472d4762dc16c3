#include "skeleton/skeleton.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "skeleton/bone_names.hpp"

namespace bw {
namespace {

/// Engines expect the root at the origin. It joins the mesh only where that is so many of its own sizes away that
/// keyframes, which are floats, would lose precision.
constexpr float far_from_origin = 100;

/// The nearest rigid motion that leaves the bone's head where it is.
Affine<double> made_rigid(const Affine<double>& motion, const Vec3d& bound_head, const Vec3d& head) {
    const Mat3<double> rotation = to_matrix(nearest_rotation(motion.linear));
    return {rotation, head - rotation * bound_head};
}

/// A bone with children scales uniformly at most. Else they would have to undo a shear, which no keyframe can hold.
BoneScaling scaling_of(const Skeleton& skeleton, uint32_t node, BoneScale scale) {
    const bool has_children = std::ranges::count(skeleton.model->nodes, int32_t(node), &Node::parent) > 0;
    const Mat3<double>& bind = skeleton.binds[node].linear;
    return {has_children ? BoneScale::uniform : scale,
            as<float>(to_matrix(nearest_rotation(bind * std::copysign(1.0, determinant(bind)))))};
}

/// A solved bone that may not translate hangs from its parent.
BallJoint joint_of(const Skeleton& skeleton, const Bone& bone, const UnitSpace& space) {
    if (bone.role != BoneRole::solved || bone.freedoms.translation) return {};
    return {int32_t(std::ranges::find(skeleton.bones, bone.parent.value(), &Bone::node) - skeleton.bones.begin()),
            space.place_rest(as<float>(skeleton.binds[bone.node].translation))};
}

} // namespace

void Skeleton::add_bone(uint32_t node, BoneRole role) {
    const int32_t parent = model->nodes[node].parent;
    bones.push_back({node, parent < 0 ? std::nullopt : std::optional(uint32_t(parent)), role,
                     role == BoneRole::fixed ? Freedoms() : all_freedoms});
}

size_t Skeleton::fixed_or_locked() const {
    return bones.size() - size_t(std::ranges::count(bones, BoneRole::solved, &Bone::role));
}

Skeleton root_skeleton(const Problem& problem, const std::string& prefix, const UnitSpace& space) {
    const bool is_far = length(space.rest_origin) * space.scale > far_from_origin;
    const Trs root{as<double>(is_far ? space.rest_origin : Vec3f::zero())};
    Model model = model_of_nodes(std::vector<Node>(1, Node{root_name(prefix), -1, root}));
    for (const SourceClip& clip : problem.clips) model.clips.push_back({clip.name, {}});

    Skeleton skeleton;
    skeleton.model = std::make_shared<const Model>(std::move(model));
    skeleton.binds = {to_matrix(root)};
    skeleton.pairing.clips = first_indices(problem.clips.size());
    skeleton.first_joints.add_joint(0, {Mat3<double>::diagonal(1), Vec3d::zero() - root.translation});
    return skeleton;
}

Poses sample_poses(const Skeleton& skeleton, const Problem& problem, std::span<const uint32_t> frames,
                   const UnitSpace& space, BoneScale scale) {
    if (skeleton.bones.empty()) return {};
    Poses poses(skeleton.bones.size(), frames.size());
    std::fill_n(poses.fixed.begin(), skeleton.fixed_or_locked(), 1);
    for (size_t i = skeleton.fixed_or_locked(); i < poses.bones() && scale != BoneScale::none; ++i)
        poses.scalings[i] = scaling_of(skeleton, skeleton.bones[i].node, scale);
    for (size_t i = 0; i < poses.bones(); ++i) poses.joints[i] = joint_of(skeleton, skeleton.bones[i], space);
    for (size_t frame = 0; frame < frames.size(); ++frame) {
        const ModelPose pose = paired_pose(problem, *skeleton.model, skeleton.pairing, frames[frame]);
        for (size_t i = 0; i < skeleton.bones.size(); ++i) {
            const Bone& bone = skeleton.bones[i];
            const Affine<double>&bind = skeleton.binds[bone.node], &world = pose.world[bone.node];
            Affine<double> motion = world * inverse(bind);
            if (bone.role == BoneRole::solved) motion = made_rigid(motion, bind.translation, world.translation);
            constexpr double least_volume = 0.1 * least_bone_scale * least_bone_scale * least_bone_scale;
            if (!std::isfinite(dot(motion, motion)) ||
                std::abs(determinant(motion.linear)) <= (problem.start ? least_volume : 1e-9))
                refuse("zero_scale", "{place}: {owner}'s bone \"{bone}\" has a scale of zero",
                       problem.describe(frames[frame]), skeleton.name, skeleton.model->nodes[bone.node].name);
            poses[i][frame] = space.place(motion, frame);
        }
    }
    return poses;
}

} // namespace bw
