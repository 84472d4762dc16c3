#include "io/glb_editor.hpp"

#include <set>

#include "io/bytes.hpp"
#include "io/glb_materials.hpp"
#include "io/glb_writer.hpp"
#include "io/gltf_file.hpp"

namespace bw::io {
namespace {

constexpr int mark_version = 1;

std::vector<Part> with_free_names(std::span<const Part> parts, const Json& nodes) {
    std::set<std::string> taken;
    for (const Json& node : nodes) taken.insert(node.value("name", ""));
    std::vector<Part> renamed(parts.begin(), parts.end());
    for (size_t i = 0; i < parts.size(); ++i)
        for (size_t attempt = 2; !taken.insert(renamed[i].name).second; ++attempt)
            renamed[i].name = text(parts[i].name, attempt);
    return renamed;
}

/// The scenes that show a node.
std::vector<size_t> scenes_with(const Json& tree, const bw_model* model, size_t node) {
    for (int64_t above = 0; (above = get<bw_node>(bw_model_get_node, model, node).parent) >= 0;) node = size_t(above);
    std::vector<size_t> scenes;
    for (size_t scene = 0; tree.contains("scenes") && scene < tree["scenes"].size(); ++scene)
        for (const Json& root : tree["scenes"][scene].value("nodes", Json::array()))
            if (root == node) scenes.push_back(scene);
    return scenes;
}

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

void replace_weights(GlbBuilder& glb, size_t index, const bw_mesh& mesh) {
    const bw_influence* next = mesh.skin;
    for (size_t i = 0; i < glb.json()["meshes"][index]["primitives"].size(); ++i) {
        Json attributes = glb.json()["meshes"][index]["primitives"][i]["attributes"];
        const size_t vertices = glb.json()["accessors"][attributes["POSITION"].get<size_t>()]["count"];
        for (size_t set = 0; attributes.erase(text("JOINTS_", set)) + attributes.erase(text("WEIGHTS_", set)) > 0;)
            ++set;
        attributes.update(add_weights(glb, {next, vertices * mesh.influences}, mesh.influences));
        glb.json()["meshes"][index]["primitives"][i]["attributes"] = attributes;
        next += vertices * mesh.influences;
    }
}

} // namespace

GlbBuilder open_for_editing(const std::filesystem::path& file) {
    const tinygltf::Model gltf = load_gltf(file, true); // where it may reach was settled when it was read
    GlbBuilder glb;
    glb.json() = Json::parse(tree_of(read_whole(file)));

    std::vector<uint64_t> starts;
    for (const tinygltf::Buffer& buffer : gltf.buffers)
        starts.push_back(glb.append(std::as_bytes(std::span(buffer.data))));
    for (size_t i = 0; i < gltf.bufferViews.size(); ++i) {
        const tinygltf::BufferView& view = gltf.bufferViews[i];
        if (view.buffer != 0)
            glb.json()["bufferViews"][i].update(
                {{"buffer", 0}, {"byteOffset", gltf_item(starts, view.buffer, "buffer") + view.byteOffset}});
    }
    Json buffer = glb.json()["buffers"][0];
    buffer.erase("uri");
    glb.json()["buffers"] = Json::array({buffer});

    for (size_t i = 0; i < gltf.images.size(); ++i) {
        if (gltf.images[i].image.empty()) continue;
        Json image = glb.json()["images"][i];
        embed_image(glb, image, gltf.images[i].image);
        glb.json()["images"][i] = std::move(image);
    }
    return glb;
}

size_t own_mesh(GlbBuilder& glb, size_t node) {
    Json& nodes = glb.json()["nodes"];
    const size_t mesh = nodes[node]["mesh"];
    if (std::count_if(nodes.begin(), nodes.end(),
                      [&](const Json& other) { return other.value("mesh", SIZE_MAX) == mesh; }) > 1)
        nodes[node]["mesh"] = glb.add("meshes", glb.json()["meshes"][mesh]);
    return nodes[node]["mesh"];
}

void write_with_bake(std::ostream& out, const GltfModel& character, const bw_model* baked,
                     std::span<const Part> parts) {
    GlbBuilder glb = open_for_editing(character.file.path);
    const std::vector<size_t> nodes =
        add_bake(glb, baked, character.model.get(), with_free_names(parts, glb.json()["nodes"]));
    const std::vector<size_t> scenes = scenes_with(glb.json(), baked, glb.json()["skins"].back()["joints"][0]);
    for (const size_t node : nodes) {
        glb.json()["nodes"][node]["extras"][added_mark] = {{"version", mark_version}};
        for (const size_t scene : scenes) glb.json()["scenes"][scene]["nodes"].push_back(node);
    }
    glb.write(out);
}

void write_with_weights(std::ostream& out, const GltfModel& character, const bw_model* refitted) {
    GlbBuilder glb = open_for_editing(character.file.path);
    std::set<size_t> done; // a mesh that several nodes show gets the first one's weights
    for (size_t i = 0; i < character.mesh_nodes.size(); ++i) {
        const auto mesh = get<bw_mesh>(bw_model_get_mesh, refitted, i),
                   before = get<bw_mesh>(bw_model_get_mesh, character.model.get(), i);
        const size_t index = glb.json()["nodes"][character.mesh_nodes[i]]["mesh"];
        const bool spare_sets = (before.influences + 3) / 4 > (mesh.influences + 3) / 4;
        if (mesh.influences > 0 && done.insert(index).second && (spare_sets || !same_weights(mesh, before)))
            replace_weights(glb, index, mesh);
    }
    glb.write(out);
}

} // namespace bw::io
