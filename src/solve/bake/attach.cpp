#include "solve/bake/attach.hpp"

#include "solve/bake/parenting.hpp"

namespace bw {
namespace {

/// For each node, the distance from a point to its joint or to the nearest of its skin, at rest.
std::vector<double> distances_to(const Vec3d& point, const RigMotion& rig, std::span<const BodyPoint> body) {
    std::vector<double> distances;
    for (const Affine<double>& joint : rig.rest().world) distances.push_back(length(joint.translation - point));
    for (const auto& [position, node] : body) distances[node] = std::min(distances[node], length(position - point));
    return distances;
}

/// The joints of each of the body's meshes that has any of these nodes: engines expect one list for a whole character.
std::vector<uint32_t> body_joints(const RigMotion& rig, std::span<const uint32_t> nodes) {
    std::vector<uint32_t> all;
    for (const uint32_t mesh : rig.body())
        if (const std::vector<uint32_t>& joints = rig.model().meshes[mesh].joints;
            std::ranges::find_first_of(joints, nodes) != joints.end())
            all.insert(all.end(), joints.begin(), joints.end());
    return all;
}

} // namespace

Baked attach(const Problem& problem, const RigMotion& rig, std::span<const uint32_t> rig_bones, Decomposition solved,
             const UnitSpace& space, std::vector<Vec3f> rest, std::span<const Vec3f> normals,
             const KeyOptions& options) {
    const Poses& poses = solved.poses;
    const size_t fixed = rig_bones.size();
    Mesh mesh = bind_mesh(problem.faces, solved, space, std::move(rest), normals);
    const std::vector<Vec3f> pivots = pivots_of(mesh, poses.bones());
    const std::vector<BodyPoint> body = body_points(rig, rig.rest());
    const std::string prefix = free_prefix(rig.model(), options.prefix, poses.bones() - fixed);

    const Pairing pairing{{}, rig.clips()}; // in nested braces, GCC 12 would free it twice if a later member threw
    Baked baked{rig.model(), pairing, std::vector<uint8_t>(rig.model().nodes.size()), {}};
    std::vector<Affine<double>> binds = rig.rest().world;
    std::vector<uint32_t> nodes(rig_bones.begin(), rig_bones.end());
    for (size_t bone = fixed; bone < poses.bones(); ++bone) {
        const std::vector<double> to_nodes = distances_to(as<double>(pivots[bone]), rig, body);
        std::vector<double> distances;
        for (const uint32_t node : rig_bones) distances.push_back(to_nodes[node] * space.scale);
        const uint32_t parent = rig_bones[best_parent(poses, bone, space.place_rest(pivots[bone]), distances)];
        nodes.push_back(add_node(baked.model, binds, parent, pivots[bone], bone_name(prefix, bone - fixed)));
        baked.keyed.push_back(1);
    }
    for (const uint32_t node : body_joints(rig, nodes)) baked.binding.add_joint(node, inverse(binds[node]));
    baked.binding.add_bones(nodes, binds);
    baked.add_own(std::move(mesh));
    key_nodes(baked, problem, poses, space, nodes, binds, rig.model().nodes.size(), options);
    return baked;
}

} // namespace bw
