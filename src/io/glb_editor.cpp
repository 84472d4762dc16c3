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

} // namespace bw::io
