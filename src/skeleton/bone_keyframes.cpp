#include "skeleton/bone_keyframes.hpp"

#include <algorithm>
#include <array>

#include "core/statistics.hpp"
#include "model/transform.hpp"
#include "skeleton/keyframes.hpp"

namespace bw {
namespace {

/// The solved bones, and locked ones below them: those must make up for their parents to stay where they were.
std::vector<uint8_t> nodes_to_animate(const Model& model, std::span<const Bone> bones) {
    std::vector<uint8_t> solved(model.nodes.size());
    for (const Bone& bone : bones) solved[bone.node] = uint8_t(bone.role == BoneRole::solved);
    std::vector<uint8_t> keyed = solved;
    for (const Bone& bone : bones)
        if (bone.role == BoneRole::locked)
            keyed[bone.node] =
                uint8_t(bone.parent && (solved[*bone.parent] != 0 || nearest_ancestor(model, *bone.parent, solved)));
    return keyed;
}

Trs local_pose(const Affine<double>& matrix, const Freedoms& freedoms, const Trs& rest) {
    Trs pose = freedoms.scale ? nearest_trs(matrix) : Trs{matrix.translation, to_quaternion(matrix.linear)};
    if (!freedoms.translation) pose.translation = rest.translation;
    return pose;
}

/// For each keyed bone, its local pose on each of these frames, where the nodes above it are as they will be played.
std::vector<std::vector<Trs>> local_keyframes(const BakedModel& baked, std::span<const Bone> bones,
                                              std::span<const Affine<double>> binds, const Poses& poses,
                                              const UnitSpace& space, const Problem& problem,
                                              std::span<const uint32_t> frames) {
    const Model& model = baked.model;
    std::vector<size_t> bone_of_node(model.nodes.size());
    std::vector<std::vector<Trs>> keyframes(bones.size());
    for (size_t bone = 0; bone < bones.size(); ++bone) {
        bone_of_node[bones[bone].node] = bone;
        if (baked.keyed[bones[bone].node] != 0) keyframes[bone].resize(frames.size());
    }
    const std::vector<size_t> keyed_below = flagged_below(model, baked.keyed);

    for (size_t frame = 0; frame < frames.size(); ++frame) {
        ModelPose pose = paired_pose(problem, model, baked.pairing, frames[frame]);
        for (const uint32_t node : model.parents_first) {
            const int32_t parent = model.nodes[node].parent;
            const Affine<double> above = parent < 0 ? Affine<double>::identity() : pose.world[size_t(parent)];
            if (const size_t bone = bone_of_node[node]; baked.keyed[node] != 0) {
                const Affine<double> world = space.unplace(poses[bone][frame], frame) * binds[node];
                pose.local[node] = keyframes[bone][frame] =
                    local_pose(inverse(above) * world, bones[bone].freedoms, model.nodes[node].rest);
            }
            if (keyed_below[node] > baked.keyed[node]) pose.world[node] = above * to_matrix(pose.local[node]);
        }
    }
    return keyframes;
}

/// A bone that has shrunk to nothing shows no rotation, so the solved one is noise. It takes that of the nearest
/// keyframe on which it shows, or else it would spin as it vanished or appeared.
void hold_rotation_while_vanished(std::span<Trs> keyframes, const Trs& rest) {
    std::vector<uint32_t> shown = first_indices(keyframes.size());
    std::erase_if(shown,
                  [&](uint32_t i) { return length(keyframes[i].scale) < 10 * least_bone_scale * length(rest.scale); });
    for (uint32_t i = 0; i < keyframes.size() && !shown.empty() && shown.size() < keyframes.size(); ++i) {
        auto nearest = std::ranges::lower_bound(shown, i);
        if (nearest == shown.end() || (nearest != shown.begin() && i - nearest[-1] < *nearest - i)) --nearest;
        keyframes[i].rotation = keyframes[*nearest].rotation;
    }
}

/// A scale that never leaves its rest needs no channel.
Freedoms freedoms_in_use(Freedoms freedoms, std::span<const Trs> keyframes, const Trs& rest) {
    freedoms.scale = freedoms.scale && std::ranges::any_of(keyframes, [&](const Trs& keyframe) {
                         return squared(keyframe.scale - rest.scale) > 3e-9 * squared(rest.scale);
                     });
    return freedoms;
}

} // namespace

void key_bones(BakedModel& baked, std::span<const Bone> bones, std::span<const Affine<double>> binds,
               const Poses& poses, const UnitSpace& space, const Problem& problem, const KeyframeOptions& options) {
    Model& model = baked.model;
    const std::vector<uint32_t>& clips = baked.pairing.clips;
    baked.keyed = nodes_to_animate(model, bones);
    auto keyframes = local_keyframes(baked, bones, binds, poses, space, problem, keyframes_of(problem, options.every));
    for (const uint32_t clip : clips)
        std::erase_if(model.clips[clip].channels, [&](const Channel& channel) { return baked.owns(channel); });

    const std::vector<std::vector<float>> times = keyframe_times(problem, options.every);
    const std::vector<uint8_t> is_paired = flags_for(clips, model.clips.size());
    for (const uint32_t bone : ranked(bones.size(), [&](uint32_t i) { return bones[i].node; })) {
        const uint32_t node = bones[bone].node;
        if (baked.keyed[node] == 0) continue;
        const Trs& rest = model.nodes[node].rest;
        const Freedoms freedoms = freedoms_in_use(bones[bone].freedoms, keyframes[bone], rest);
        // A bone with no keyframes in a clip would keep its pose from the clip before.
        for (uint32_t clip = 0; clip < model.clips.size() && node >= baked.first_new_node; ++clip)
            if (is_paired[clip] == 0) add_keyframes(model.clips[clip], node, std::array{0.0F}, {&rest, 1}, freedoms);
        const bool is_leaf = std::ranges::count(model.nodes, int32_t(node), &Node::parent) == 0;
        for (size_t c = 0, first = 0; c < times.size(); first += times[c++].size()) {
            const std::span of_clip = std::span(keyframes[bone]).subspan(first, times[c].size());
            if (freedoms.scale && is_leaf) hold_rotation_while_vanished(of_clip, rest);
            add_keyframes(model.clips[clips[c]], node, times[c], of_clip, freedoms,
                          resampling_of(problem.clips[c], options.fps));
        }
    }
}

} // namespace bw
