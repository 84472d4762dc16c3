#include "io/gltf/weights.hpp"

#include <algorithm>
#include <set>

#include "io/gltf/meshes.hpp"

namespace bw::io {
namespace {

/// Whether the first has the second's weights, up to their sum.
bool same_weights(const bw_mesh& a, const bw_mesh& b) {
    for (size_t vertex = 0; vertex < a.vertex_count; ++vertex) {
        const std::span ours(a.skin + vertex * a.influences, a.influences),
            theirs(b.skin + vertex * b.influences, b.influences);
        for (const bw_influence& slot : theirs) {
            const auto same = [&](const bw_influence& other) {
                return other.joint == slot.joint && std::abs(other.weight - slot.weight) < 1e-6F;
            };
            if (slot.weight > 0 && std::ranges::none_of(ours, same)) return false;
        }
    }
    return true;
}

/// `weld` is the mesh's vertex for each of the file's, or empty if they are the same.
void replace_weights(GlbBuilder& glb, size_t index, const bw_mesh& mesh, std::span<const uint32_t> weld) {
    const std::vector<bw_influence> split =
        gather_rows<bw_influence>({mesh.skin, mesh.vertex_count * mesh.influences}, weld, mesh.influences);
    const bw_influence* next = weld.empty() ? mesh.skin : split.data();
    struct Written {
        std::span<const bw_influence> skin;
        std::map<std::string, size_t> accessors;
    };
    std::map<size_t, Written> of_positions; // primitives that share their vertices, as VRM's do, go on sharing them
    for (size_t i = 0; i < glb.json()["meshes"][index]["primitives"].size(); ++i) {
        Json attributes = glb.json()["meshes"][index]["primitives"][i]["attributes"];
        const size_t positions = attributes["POSITION"], vertices = glb.json()["accessors"][positions]["count"];
        for (size_t set = 0; attributes.erase(text("JOINTS_", set)) + attributes.erase(text("WEIGHTS_", set)) > 0;)
            ++set;
        const std::span skin(next, vertices * mesh.influences);
        Written& written = of_positions[positions];
        if (!std::ranges::equal(std::as_bytes(skin), std::as_bytes(written.skin)))
            written = {skin, add_weights(glb, skin, mesh.influences)};
        attributes.update(written.accessors);
        glb.json()["meshes"][index]["primitives"][i]["attributes"] = attributes;
        next += skin.size();
    }
}

/// Whether a node with another skin, or none, shows this node's mesh too. Its weights would then name the wrong joints
/// there.
bool shared_with_other_skin(const Json& nodes, size_t node) {
    return std::any_of(nodes.begin(), nodes.end(), [&](const Json& other) {
        return other.value("skin", SIZE_MAX) != nodes[node]["skin"] &&
               other.value("mesh", SIZE_MAX) == nodes[node]["mesh"];
    });
}

/// Meshes that share a skin have the same new joints.
void add_joints(GlbBuilder& glb, size_t node, const bw_mesh& mesh) {
    if (!glb.json()["nodes"][node].contains("skin")) {
        const size_t added = glb.add("skins", skin_of(glb, mesh));
        glb.json()["nodes"][node]["skin"] = added;
    }
    const size_t skin = glb.json()["nodes"][node]["skin"];
    if (glb.json()["skins"][skin]["joints"].size() < mesh.joint_count) {
        const Json longer = skin_of(glb, mesh);
        glb.json()["skins"][skin].update(longer);
    }
}

} // namespace

void update_weights(GlbBuilder& glb, const GltfModel& original, const bw_model* changed) {
    std::set<size_t> done; // nodes that show one mesh with one skin have the same weights
    for (size_t i = 0; i < original.meshes.size(); ++i) {
        const auto mesh = get<bw_mesh>(bw_model_get_mesh, changed, i),
                   before = get<bw_mesh>(bw_model_get_mesh, original.model.get(), i);
        if (mesh.influences == 0) continue;
        const size_t node = original.meshes[i].node;
        add_joints(glb, node, mesh);
        const bool spare_sets = (before.influences + 3) / 4 > (mesh.influences + 3) / 4;
        if (before.influences > 0 && !spare_sets && !original.meshes[i].weights_repaired && same_weights(mesh, before))
            continue;
        const size_t index = shared_with_other_skin(glb.json()["nodes"], node)
                                 ? unshare_mesh(glb, node)
                                 : glb.json()["nodes"][node]["mesh"].get<size_t>();
        if (done.insert(index).second) replace_weights(glb, index, mesh, original.meshes[i].weld);
    }
}

} // namespace bw::io
