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

void replace_skins(Model& model, const Footing& footing, const Skin& skin, std::span<const uint32_t> nodes,
                   std::span<const Affine<double>> binds) {
    auto next = skin.slots.begin();
    for (size_t i = 0; i < footing.placements().size(); ++i) {
        Mesh& mesh = model.meshes[footing.pairing().meshes[i]];
        Binding binding = mesh.skinned ? Binding{mesh.joints, mesh.inverse_binds, {}} : Binding();
        binding.add_bones(nodes, binds, footing.placements()[i]);
        mesh.skin = Skin(mesh.positions.size(), skin.width);
        next = std::ranges::copy_n(next, std::ssize(mesh.skin.slots), mesh.skin.slots.begin()).in;
        binding.apply(mesh);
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
    else if (problem.start.value().keep != Keep::weights) replace_skins(baked.model, footing, mesh.skin, nodes, binds);
    key_nodes(baked, problem, poses, space, nodes, binds, footing.model().nodes.size(), options);
    return baked;
}

} // namespace bw
