#include "solve/bake/graft.hpp"

#include "solve/bake/parenting.hpp"

namespace bw {
namespace {

/// The free bones, and locked ones below them: those must make up for their parents to stay where they were.
std::vector<uint8_t> nodes_to_key(const Model& model, std::span<const uint32_t> nodes, size_t locked) {
    std::vector<uint8_t> free(model.nodes.size());
    for (const uint32_t node : nodes.subspan(locked)) free[node] = 1;
    std::vector<uint8_t> keyed = free;
    for (const uint32_t node : nodes.first(locked))
        keyed[node] = uint8_t(nearest_ancestor(model, node, free).has_value());
    return keyed;
}

/// Gives a mesh of the start a skin on the solve's bones. `placement` takes the mesh to the world of `bones`.
void rebind(Mesh& mesh, Skin skin, const Binding& bones, const Affine<double>& placement) {
    Binding binding = mesh.skinned ? Binding{mesh.joints, mesh.inverse_binds, {}} : Binding();
    for (const uint32_t joint : bones.joint_of_bone)
        binding.joint_of_bone.push_back(
            binding.add_joint(bones.joints[joint], as<double>(bones.inverse_binds[joint]) * placement));
    mesh.skin = std::move(skin);
    binding.apply(mesh);
}

void replace_skins(Baked& baked, const Footing& footing, const Skin& skin) {
    auto next = skin.slots.begin();
    for (size_t i = 0; i < footing.placements().size(); ++i) {
        Mesh& mesh = baked.model.meshes[footing.pairing().meshes[i]];
        Skin share(mesh.positions.size(), skin.width);
        next = std::ranges::copy_n(next, std::ssize(share.slots), share.slots.begin()).in;
        rebind(mesh, std::move(share), baked.binding, footing.placements()[i]);
    }
}

} // namespace

Baked graft(const Problem& problem, const Footing& footing, Decomposition solved, const UnitSpace& space,
            std::vector<Vec3f> rest, std::span<const Vec3f> normals, const KeyOptions& options) {
    const Poses& poses = solved.poses;
    const size_t given = footing.nodes().size();
    Mesh mesh = bind_mesh(problem.faces, solved, space, std::move(rest), normals);
    const std::vector<Vec3f> pivots = pivots_of(mesh, poses.bones());
    const std::string prefix = free_prefix(footing.model(), options.prefix, poses.bones() - given);

    Baked baked{footing.model(), footing.pairing(), {}, {}};
    std::vector<Affine<double>> binds = footing.binds();
    std::vector<uint32_t> nodes = footing.nodes();
    for (size_t bone = given; bone < poses.bones(); ++bone) {
        std::vector<double> distances;
        for (const uint32_t node : footing.nodes())
            distances.push_back(length(binds[node].translation - as<double>(pivots[bone])) * space.scale);
        const uint32_t parent = nodes[best_parent(poses, bone, space.place_rest(pivots[bone]), distances)];
        nodes.push_back(add_node(baked.model, binds, parent, pivots[bone], bone_name(prefix, bone - given)));
    }
    baked.keyed = nodes_to_key(baked.model, nodes, footing.locked());
    baked.binding.add_bones(nodes, binds);
    if (baked.pairing.meshes.empty()) baked.add_own(std::move(mesh));
    else if (problem.start.value().keep != Keep::weights) replace_skins(baked, footing, mesh.skin);
    key_nodes(baked, problem, poses, space, nodes, binds, footing.model().nodes.size(), options);
    return baked;
}

void graft_dependant(Baked& baked, const Footing& footing, uint32_t index, Skin skin) {
    Mesh& mesh = baked.model.meshes[index];
    rebind(mesh, std::move(skin), baked.binding, footing.placement_of(mesh));
}

} // namespace bw
