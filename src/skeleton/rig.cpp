#include "skeleton/rig.hpp"

#include <algorithm>

#include "core/subsampling.hpp"

namespace bw {
namespace {

constexpr size_t body_vertices = 2048;

} // namespace

Skeleton skeleton_of_rig(const Problem& problem) {
    const Rig& rig = problem.rig.value();
    const Model& model = *rig.model;
    Skeleton skeleton;
    skeleton.name = "the rig";
    skeleton.model = rig.model;
    std::vector<uint32_t>& clips = skeleton.pairing.clips;
    for (const SourceClip& clip : problem.clips) {
        const uint32_t found = find_clip(model, clip.name, clips.size(), skeleton.name);
        require(std::ranges::count(clips, found) == 0, "clip_used_twice",
                "two sources go with the rig's clip \"{clip}\"", model.clips[found].name);
        clips.push_back(found);
    }

    const ModelPose rest = pose_at(model, nullptr, 0);
    const std::vector<uint32_t> body = body_meshes(rig);
    require(!body.empty(), "no_skin", "the rig has no skin: none of its meshes is bound to bones");
    for (const uint32_t mesh : body)
        for (const uint32_t node : model.meshes[mesh].joints)
            require(determinant(rest.world[node].linear) != 0, "zero_scale",
                    "the rig's bone \"{bone}\" has a scale of zero at rest", model.nodes[node].name);
    skeleton.binds = rest.world;
    skeleton.body = body_points(rig, rest);
    return skeleton;
}

std::vector<uint32_t> body_meshes(const Rig& rig) {
    std::vector<uint32_t> body = rig.meshes;
    for (uint32_t mesh = 0; mesh < rig.model->meshes.size() && rig.meshes.empty(); ++mesh)
        if (rig.model->meshes[mesh].skinned) body.push_back(mesh);
    return body;
}

std::vector<uint8_t> deforming_nodes(const Rig& rig) {
    std::vector<uint8_t> deforming(rig.model->nodes.size());
    for (const uint32_t index : body_meshes(rig)) {
        const Mesh& mesh = rig.model->meshes[index];
        for (size_t vertex = 0; vertex < mesh.skin.size(); ++vertex)
            deforming[mesh.joints[mesh.skin[vertex][0].bone]] = 1;
    }
    return deforming;
}

std::vector<BodyPoint> body_points(const Rig& rig, const ModelPose& pose) {
    const std::vector<uint32_t> body = body_meshes(rig);
    size_t all = 0;
    for (const uint32_t index : body) all += rig.model->meshes[index].positions.size();
    std::vector<BodyPoint> points;
    for (const uint32_t index : body) {
        const Mesh& mesh = rig.model->meshes[index];
        const PosedMesh posed(*rig.model, index, pose);
        for (const uint32_t vertex : scattered(posed.size(), posed.size() * body_vertices / all + 1))
            points.push_back({posed[vertex].position, mesh.joints[mesh.skin[vertex][0].bone]});
    }
    return points;
}

} // namespace bw
