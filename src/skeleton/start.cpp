#include "skeleton/start.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/detail_keys.hpp"
#include "skeleton/chain_nodes.hpp"
#include "skeleton/start_bones.hpp"

namespace bw {
namespace {

void pair_meshes(Skeleton& skeleton, const Problem& problem, Notes& notes) {
    const StartModel& start = problem.start.value();
    const Model& model = *skeleton.model;
    std::vector<uint32_t>& meshes = skeleton.pairing.meshes;
    meshes = start.meshes.empty() ? meshes_with(model, problem.vertices) : start.meshes;

    size_t vertices = 0;
    for (const uint32_t mesh : meshes) vertices += model.meshes[mesh].positions.size();
    const std::string sizes = listed(model.meshes, [](const Mesh& mesh) { return mesh.positions.size(); });
    const auto as_large = [&](const Mesh& mesh) { return mesh.positions.size() == vertices; };
    if (start.meshes.empty() && meshes.size() == 1 && std::ranges::count_if(model.meshes, as_large) > 1)
        notes.push_back(
            message("ambiguous_start_mesh",
                    "Several of the start's meshes have {vertices} vertices. The source is taken to be \"{mesh}\".",
                    vertices, model.meshes[meshes[0]].name));

    const bool needs_weights = start.keep == Keep::weights || !start.locked_vertices.empty();
    require(vertices == problem.vertices || (start.meshes.empty() && !needs_weights), "vertex_count_mismatch",
            "the source has {vertices} vertices, but the start's meshes have {found}", problem.vertices, sizes);
    require(!needs_weights || meshes_with_weights(skeleton) == meshes, "start_lacks_weights",
            "the start has no weights to keep or lock");
    if (vertices == 0 && !model.meshes.empty())
        notes.push_back(
            message("start_mesh_unused",
                    "Only the start's bones are used: the source has {vertices} vertices, and its meshes have {found}.",
                    problem.vertices, sizes));
}

/// A chain is solved whole, with the bone that it hangs from, and its end node stays without weights.
void complete_chains(const Model& model, const ChainFlags& chains, std::span<const uint8_t> weighted,
                     std::vector<uint8_t>& bones) {
    for (auto node = model.parents_first.rbegin(); node != model.parents_first.rend(); ++node) {
        if (chains.ends[*node] != 0) bones[*node] = 0;
        if (chains.bones[*node] != 0 && (bones[*node] != 0 || weighted[*node] != 0))
            bones[size_t(model.nodes[*node].parent)] = 1;
    }
}

/// Lets the chains' bones only rotate, and puts each after its parent.
void connect_chains(Skeleton& skeleton, const ChainFlags& chains) {
    const Model& model = *skeleton.model;
    std::vector<size_t> depths(model.nodes.size());
    for (const uint32_t node : model.parents_first)
        if (chains.bones[node] != 0) depths[node] = depths[size_t(model.nodes[node].parent)] + 1;
    for (Bone& bone : skeleton.bones)
        bone.freedoms.translation &= depths[bone.node] == 0 || bone.role == BoneRole::locked;
    std::ranges::stable_sort(skeleton.bones, {}, [&](const Bone& bone) { return depths[bone.node]; });
}

void add_start_bones(Skeleton& skeleton, const StartModel& start) {
    const Model& model = *skeleton.model;
    const std::vector<uint32_t>&meshes = skeleton.pairing.meshes, with_weights = meshes_with_weights(skeleton),
          skinned = with_skin(model, meshes);
    const std::vector<uint8_t> weighted = used_nodes(model, with_weights);
    std::vector<uint8_t> bones = start.keep == Keep::weights ? weighted
                                 : !start.bones.empty()      ? flags_for(start.bones, model.nodes.size())
                                 : skinned.empty()           ? bones_without_weights(model)
                                                             : joints_below_root(model, skinned, weighted);
    std::vector<uint8_t> locked = foreign_nodes(model, meshes, with_weights.empty() ? bones : weighted);
    if (start.bones.empty() && !with_weights.empty()) drop_foreign(model, weighted, locked, bones);
    const ChainFlags chains = find_chains(model);
    complete_chains(model, chains, weighted, bones);
    for (const uint32_t node : start.locked_bones) locked[node] = 1;
    if (start.keep == Keep::bones) std::ranges::fill(locked, 1);

    for (uint32_t node = 0; node < bones.size(); ++node)
        if (bones[node] != 0 || weighted[node] != 0)
            skeleton.add_bone(node, locked[node] != 0 ? BoneRole::locked : BoneRole::solved);
    require(!skeleton.bones.empty(), "start_lacks_bones", "the start has no bones");
    connect_chains(skeleton, chains);
    std::stable_partition(skeleton.bones.begin(), skeleton.bones.end(),
                          [](const Bone& bone) { return bone.role == BoneRole::locked; });
}

/// `model` is the skeleton's, and gets the clips that it lacks.
void pair_clips(Skeleton& skeleton, Model& model, const Problem& problem) {
    const StartModel& start = problem.start.value();
    const std::vector<Clip>& given = start.model->clips;
    std::vector<uint32_t>& clips = skeleton.pairing.clips;
    require(!given.empty() || start.keep != Keep::bones, "start_lacks_animation",
            "the start has no animation of its bones to keep");
    for (const SourceClip& clip : problem.clips) {
        const bool known =
            clip.name.empty() ? clips.size() < given.size() : std::ranges::count(given, clip.name, &Clip::name) > 0;
        require(known || skeleton.fixed_or_locked() == 0 || given.empty(), "clip_not_found",
                "{owner} has no clip \"{clip}\"; it has {clips}. Bones that are kept or locked take their motion from "
                "one: give the source [that name](clip_names)",
                skeleton.name, clip.name, listed(given, &Clip::name));
        const uint32_t found =
            known ? find_clip(*start.model, clip.name, clips.size(), skeleton.name) : uint32_t(model.clips.size());
        if (!known) model.clips.push_back({clip.name, {}});
        require(std::ranges::count(clips, found) == 0, "clip_used_twice",
                "two sources go with one clip of the start, \"{clip}\"", model.clips[found].name);
        clips.push_back(found);
    }
}

// Inverse bind matrices need not undo the rest pose: they often hold an armature's unit and axes, or another pose. So
// each mesh is placed as one of its bones carries it at rest, and its other bones are taken to stand where they were
// bound.
void find_binds(Skeleton& skeleton) {
    const Model& model = *skeleton.model;
    std::vector<Affine<double>>& binds = skeleton.binds = pose_at(model, nullptr, 0).world;
    std::vector<uint8_t> bound(binds.size());
    for (const uint32_t index : skeleton.pairing.meshes) {
        const Mesh& mesh = model.meshes[index];
        const auto shared = std::ranges::find_if(mesh.joints, [&](uint32_t node) { return bound[node] != 0; });
        const size_t placing =
            shared == mesh.joints.end() ? mesh.skin[0][0].bone : size_t(shared - mesh.joints.begin());
        const Affine<double>& mesh_bind =
            skeleton.mesh_binds.emplace_back(binds[mesh.joints[placing]] * as<double>(mesh.inverse_binds[placing]));
        for (size_t joint = 0; joint < mesh.joints.size() && mesh.skinned; ++joint)
            if (std::exchange(bound[mesh.joints[joint]], 1) == 0)
                binds[mesh.joints[joint]] = mesh_bind * inverse(as<double>(mesh.inverse_binds[joint]));
    }
    for (const Bone& bone : skeleton.bones)
        require(std::isnormal(determinant(binds[bone.node].linear)), "zero_scale",
                "the start's bone \"{bone}\" has a scale of zero where it was bound", model.nodes[bone.node].name);
}

void note_old_keyframes(const Skeleton& skeleton, const Clip& clip, Notes& notes) {
    const std::span solved = std::span(skeleton.bones).subspan(skeleton.fixed_or_locked());
    bool moves_solved_bones = false, moves_shapes = false;
    for (const Channel& channel : clip.channels) {
        if (channel.property == Property::amounts)
            moves_shapes |= std::ranges::count(skeleton.pairing.meshes, channel.target) > 0 &&
                            count_detail_shapes(skeleton.model->meshes[channel.target]) < channel.width() &&
                            std::ranges::max(channel.values) != 0;
        else if (channel.times.size() > 1)
            moves_solved_bones |= std::ranges::count(solved, channel.target, &Bone::node) > 0;
    }
    if (moves_solved_bones && skeleton.keeps_weights)
        notes.push_back(
            message("clip_replaced",
                    "The start's clip \"{clip}\" is replaced. To keep it, give the new one [another name](clip_names).",
                    clip.name));
    if (moves_shapes)
        notes.push_back(message("shapes_ignored",
                                "Shape keys play in the start's clip \"{clip}\", and the solve does not allow for "
                                "them. If they are correctives, start from the file without them.",
                                clip.name));
}

} // namespace

Skeleton skeleton_of_start(const Problem& problem, Notes& notes) {
    const StartModel& start = problem.start.value();
    const auto model = std::make_shared<Model>(*start.model);
    Skeleton skeleton;
    skeleton.name = "the start";
    skeleton.model = model;
    skeleton.keeps_weights = start.keep == Keep::weights;
    pair_meshes(skeleton, problem, notes);
    add_start_bones(skeleton, start);
    pair_clips(skeleton, *model, problem);
    find_binds(skeleton);

    for (const uint32_t clip : skeleton.pairing.clips) note_old_keyframes(skeleton, model->clips[clip], notes);
    if (!skeleton.keeps_weights && !meshes_with_weights(skeleton).empty() && model->clips.size() > problem.clips.size())
        notes.push_back(message("other_clips_use_new_weights",
                                "The start's other clips keep their keys, but now play with the new weights."));
    return skeleton;
}

std::vector<uint32_t> meshes_with_weights(const Skeleton& skeleton) {
    std::vector<uint32_t> skinned = with_skin(*skeleton.model, skeleton.pairing.meshes);
    if (bound_only_to_root(*skeleton.model, skinned)) skinned.clear();
    return skinned;
}

} // namespace bw
