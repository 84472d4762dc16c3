// The rules are those of Roblox's general specifications for meshes. They set no limit on the number of bones.
#include "skeleton/engine_rules.hpp"

#include <array>
#include <string_view>

#include "core/faces.hpp"
#include "model/play.hpp"

namespace bw {
namespace {

constexpr size_t most_roblox_triangles = 20'000;

/// A scale this near to one, or a root this near to the origin, is off only by rounding.
constexpr double rule_rounding = 1e-3;

std::string name_in_note(const std::string& name) { return name.empty() ? "(unnamed)" : name; }

/// Flags the joints of all skins.
std::vector<uint8_t> skin_joints(const Model& model) {
    std::vector<uint8_t> joints(model.nodes.size());
    for (const Mesh& mesh : model.meshes)
        for (const uint32_t node : mesh.joints) joints[node] |= uint8_t(mesh.skinned);
    return joints;
}

/// The joints that have no joint above them.
std::vector<uint32_t> root_bones(const Model& model) {
    const std::vector<uint8_t> joints = skin_joints(model);
    std::vector<uint32_t> roots = first_indices(model.nodes.size());
    std::erase_if(roots, [&](uint32_t node) { return joints[node] == 0 || nearest_ancestor(model, node, joints); });
    return roots;
}

bool has_weight_on(const Mesh& mesh, uint32_t node) {
    return mesh.skinned && std::ranges::any_of(mesh.skin.slots, [&](const Influence& slot) {
               return slot.weight > 0 && mesh.joints[slot.bone] == node;
           });
}

/// Every mesh that has the root as a joint gets the child too, since meshes may share a skin in a file.
void move_weights_to_child(Model& model, uint32_t root, std::span<Mesh> meshes) {
    const std::string stem = (model.nodes[root].name.empty() ? "Root" : model.nodes[root].name) + "_Skin";
    std::string name = stem;
    for (size_t number = 2; std::ranges::count(model.nodes, name, &Node::name) > 0; ++number) name = text(stem, number);
    const uint32_t child = add_node(model, name, root, {});

    for (Mesh& mesh : meshes) {
        for (uint32_t joint = 0; mesh.skinned && joint < mesh.joints.size(); ++joint) {
            if (mesh.joints[joint] != root) continue;
            for (Influence& slot : mesh.skin.slots)
                if (slot.bone == joint && slot.weight > 0) slot.bone = uint32_t(mesh.joints.size());
            const Affine<float> inverse_bind = mesh.inverse_binds[joint];
            mesh.joints.push_back(child);
            mesh.inverse_binds.push_back(inverse_bind);
        }
    }
}

void clear_roots(Model& model, size_t first_mesh, Notes& notes) {
    std::vector<std::string> cleared, weighted, displaced;
    const ModelPose rest = pose_at(model, nullptr, 0);
    for (const uint32_t root : root_bones(model)) {
        const std::string name = name_in_note(model.nodes[root].name);
        const auto on_root = [&](const Mesh& mesh) { return has_weight_on(mesh, root); };
        const std::span<Mesh> meshes(model.meshes);
        if (length(rest.world[root].translation) > rule_rounding) displaced.push_back(name);
        if (std::ranges::any_of(meshes.first(first_mesh), on_root)) weighted.push_back(name);
        if (std::ranges::none_of(meshes.subspan(first_mesh), on_root)) continue;
        move_weights_to_child(model, root, meshes.subspan(first_mesh));
        cleared.push_back(name);
    }
    if (!cleared.empty())
        notes.push_back(message("root_weights_moved",
                                "Roblox allows no weight on a root bone, so a new child bone that follows it exactly "
                                "has the weights of: {bones}.",
                                listed(cleared)));
    if (!weighted.empty())
        notes.push_back(message("root_has_weights",
                                "Roblox allows no weight on a root bone, and the character's own skin has some on: "
                                "{bones}. Engine Budget for Roblox moves it.",
                                listed(weighted)));
    if (!displaced.empty())
        notes.push_back(message("root_off_origin", "Roblox asks for the root bone at the origin, unlike: {bones}.",
                                listed(displaced)));
}

/// Whether an edge has a face on one side only. Vertices in the same place count as one.
bool has_border(const Mesh& mesh) {
    using Place = std::array<float, 3>;
    const auto place = [&](uint32_t vertex) {
        const Vec3f& position = mesh.positions[vertex];
        return Place{position.x, position.y, position.z};
    };
    std::vector<std::pair<Place, Place>> edges, reversed;
    for (size_t face = 0; face < mesh.faces->size(); ++face) {
        const std::span<const uint32_t> corners = (*mesh.faces)[face];
        for (size_t i = 0; i < corners.size(); ++i) {
            const auto& [from, to] = edges.emplace_back(place(corners[i]), place(corners[(i + 1) % corners.size()]));
            reversed.emplace_back(to, from);
        }
    }
    std::ranges::sort(edges);
    std::ranges::sort(reversed);
    return edges != reversed;
}

void check_meshes(const Model& model, Notes& notes) {
    std::vector<std::string> open;
    for (const Mesh& mesh : model.meshes) {
        size_t triangles = 0;
        for_each_triangle(*mesh.faces, [&](uint32_t, uint32_t, uint32_t) { ++triangles; });
        if (triangles > most_roblox_triangles)
            notes.push_back(message("too_many_triangles_for_engine",
                                    "The mesh \"{mesh}\" has {triangles} triangles, and Roblox allows {limit} in one "
                                    "mesh: reduce it, or split it.",
                                    name_in_note(mesh.name), triangles, most_roblox_triangles));
        else if (has_border(mesh)) open.push_back(name_in_note(mesh.name));
    }
    if (!open.empty())
        notes.push_back(message("mesh_not_watertight",
                                "Roblox asks for watertight meshes, with no back face in sight. These have open "
                                "edges: {meshes}.",
                                listed(open)));
}

void check_scales(const Model& model, Notes& notes) {
    const auto off = [](double scale) { return std::abs(scale - 1) > rule_rounding; };
    std::vector<uint8_t> scaled;
    for (const Node& node : model.nodes)
        scaled.push_back(uint8_t(off(node.rest.scale.x) || off(node.rest.scale.y) || off(node.rest.scale.z)));
    std::vector<double> value;
    for (const Clip& clip : model.clips) {
        for (const Channel& channel : clip.channels) {
            for (size_t i = 0; channel.property == Property::scale && i < channel.times.size(); ++i) {
                sample(channel, channel.times[i], value);
                scaled[channel.target] |= uint8_t(std::ranges::any_of(value, off));
            }
        }
    }
    const std::vector<uint8_t> joints = skin_joints(model);
    std::vector<std::string> names;
    for (size_t node = 0; node < joints.size(); ++node)
        if (joints[node] != 0 && scaled[node] != 0) names.push_back(name_in_note(model.nodes[node].name));
    if (!names.empty())
        notes.push_back(message("bones_scaled_for_engine",
                                "Roblox needs every bone's scale to be 1, so it will not play these as they were "
                                "measured: {bones}.",
                                listed(names)));
}

} // namespace

void apply_engine_rules(const Engine& engine, Model& model, size_t first_mesh, Notes& notes) {
    if (engine.name != std::string_view("roblox")) return;
    clear_roots(model, first_mesh, notes);
    check_meshes(model, notes);
    check_scales(model, notes);
    if (model.clips.size() > 1)
        notes.push_back(message("one_clip_for_engine",
                                "Roblox imports one clip from a file, and this has {clips}: export each on its own.",
                                model.clips.size()));
}

} // namespace bw
