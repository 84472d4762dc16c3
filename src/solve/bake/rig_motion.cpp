#include "solve/bake/rig_motion.hpp"

#include "core/bounds.hpp"
#include "solve/survey.hpp"

namespace bw {
namespace {

constexpr size_t glimpsed_vertices = 1024;
constexpr size_t glimpsed_frames = 6;
constexpr size_t body_vertices = 2048;

} // namespace

RigMotion::RigMotion(const Problem& problem)
    : problem_(problem), rest_(pose_at(model(), nullptr, 0)), body_(problem.rig->meshes),
      deforming_(model().nodes.size()) {
    for (const SourceClip& clip : problem.clips) {
        const uint32_t found = find_clip(model(), clip.name, clips_.size(), "the rig");
        require(std::ranges::count(clips_, found) == 0, "clip_used_twice",
                "two sources go with the rig's clip \"{clip}\"", model().clips[found].name);
        clips_.push_back(found);
    }
    for (uint32_t mesh = 0; mesh < model().meshes.size() && problem.rig->meshes.empty(); ++mesh)
        if (model().meshes[mesh].skinned) body_.push_back(mesh);
    require(!body_.empty(), "no_skin", "the rig has no skin: none of its meshes is bound to bones");
    for (const uint32_t index : body_) {
        const Mesh& mesh = model().meshes[index];
        for (size_t vertex = 0; vertex < mesh.skin.size(); ++vertex)
            deforming_[mesh.joints[mesh.skin[vertex][0].bone]] = 1;
        for (const uint32_t node : mesh.joints)
            require(determinant(rest_.world[node].linear) != 0, "zero_scale",
                    "the rig's bone \"{bone}\" has a scale of zero at rest", model().nodes[node].name);
    }
}

ModelPose RigMotion::at(size_t frame, std::optional<double> fps) const {
    const auto [clip, index] = problem_.place_of(frame);
    return pose_at(model(), &model().clips[clips_[clip]], double(index) / fps.value_or(problem_.clips[clip].fps));
}

Poses RigMotion::poses(std::span<const uint32_t> nodes, std::span<const uint32_t> keys, const UnitSpace& space) const {
    Poses poses(nodes.size(), keys.size());
    std::ranges::fill(poses.fixed, 1);
    for (size_t key = 0; key < keys.size(); ++key) {
        const ModelPose pose = at(keys[key]);
        for (size_t bone = 0; bone < nodes.size(); ++bone) {
            const Affine<double> carried = carry(nodes[bone], pose);
            require(std::abs(determinant(carried.linear)) > 1e-9, "zero_scale",
                    "{place}: the rig's bone \"{bone}\" has a scale of zero", problem_.describe(keys[key]),
                    model().nodes[nodes[bone]].name);
            poses[bone][key] = space.place(carried, key);
        }
    }
    return poses;
}

Glimpse take_glimpse(const Frames& frames) {
    Glimpse glimpse{spread_frames(frames.size(), glimpsed_frames), {}};
    glimpse.frames.front() = 0;
    const std::vector<uint32_t> vertices = scattered(frames.vertices(), glimpsed_vertices);
    frames.subset(glimpse.frames).for_each_group([&](const FrameGroup& group) {
        for (const Vec3f* positions : group.positions) {
            if (glimpse.positions.empty())
                glimpse.size = checked_box({positions, frames.vertices()}, "frame 0").diagonal();
            std::vector<Vec3d>& taken = glimpse.positions.emplace_back();
            for (const uint32_t vertex : vertices) taken.push_back(as<double>(positions[vertex]));
        }
    });
    return glimpse;
}

std::vector<BodyPoint> body_points(const RigMotion& rig, const ModelPose& pose) {
    size_t all = 0;
    for (const uint32_t index : rig.body()) all += rig.model().meshes[index].positions.size();
    std::vector<BodyPoint> points;
    for (const uint32_t index : rig.body()) {
        const Mesh& mesh = rig.model().meshes[index];
        const PosedMesh posed(rig.model(), index, pose);
        for (const uint32_t vertex : scattered(posed.size(), posed.size() * body_vertices / all + 1))
            points.push_back({posed[vertex].position, mesh.joints[mesh.skin[vertex][0].bone]});
    }
    return points;
}

} // namespace bw
