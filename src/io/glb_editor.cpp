#include "io/glb_editor.hpp"

#include "io/bytes.hpp"
#include "io/glb_clips.hpp"
#include "io/glb_materials.hpp"
#include "io/glb_weights.hpp"
#include "io/gltf_file.hpp"

namespace bw::io {
namespace {

constexpr int mark_version = 1;

/// The scenes that show a node.
std::vector<size_t> scenes_with(const Json& tree, const bw_model* model, size_t node) {
    for (int64_t above = 0; (above = get<bw_node>(bw_model_get_node, model, node).parent) >= 0;) node = size_t(above);
    std::vector<size_t> scenes;
    for (size_t scene = 0; tree.contains("scenes") && scene < tree["scenes"].size(); ++scene)
        for (const Json& root : tree["scenes"][scene].value("nodes", Json::array()))
            if (root == node) scenes.push_back(scene);
    return scenes;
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

void write_changed(std::ostream& out, const GltfModel& character, const bw_model* changed, NewMeshes meshes,
                   bool only_targets) {
    GlbBuilder glb = open_for_editing(character.file.path);
    add_nodes(glb, changed, get<bw_model_counts>(bw_model_get_counts, character.model.get()).nodes);
    update_weights(glb, character, changed);
    for (const size_t node : add_meshes(glb, changed, std::move(meshes))) {
        glb.json()["nodes"][node]["extras"][added_mark] = {{"version", mark_version}};
        if (only_targets) glb.json()["nodes"][node]["extras"][added_mark][late_target_mark] = true;
        for (const size_t scene : scenes_with(glb.json(), changed, glb.json()["skins"].back()["joints"][0]))
            glb.json()["scenes"][scene]["nodes"].push_back(node);
    }
    update_clips(glb, character.model.get(), changed);
    glb.write(out);
}

} // namespace bw::io
