#include "io/gltf/writer.hpp"

#include "io/driven_names.hpp"
#include "io/gltf/clips.hpp"
#include "io/gltf/materials.hpp"
#include "io/gltf/meshes.hpp"
#include "io/gltf/morph_targets.hpp"
#include "io/gltf/reader.hpp"
#include "io/gltf/spring_bones.hpp"
#include "io/gltf/vrm.hpp"
#include "io/gltf/weights.hpp"

namespace bw::io {
namespace {

/// The scenes that show a node.
std::vector<size_t> scenes_with(const Json& tree, const bw_model* model, size_t node) {
    for (int64_t above = 0; (above = get<bw_node>(bw_model_get_node, model, node).parent) >= 0;) node = size_t(above);
    std::vector<size_t> scenes;
    for (size_t scene = 0; tree.contains("scenes") && scene < tree["scenes"].size(); ++scene)
        for (const Json& root : tree["scenes"][scene].value("nodes", Json::array()))
            if (root == node) scenes.push_back(scene);
    return scenes;
}

/// The file with all its buffers joined into one.
GlbBuilder open_for_editing(const GltfFile& loaded) {
    const tinygltf::Model& gltf = loaded.model;
    GlbBuilder glb;
    glb.json() = Json::parse(loaded.json);

    std::vector<uint64_t> offsets;
    for (const tinygltf::Buffer& buffer : gltf.buffers)
        offsets.push_back(glb.append(std::as_bytes(std::span(buffer.data))));
    for (size_t i = 0; i < gltf.bufferViews.size(); ++i) {
        const tinygltf::BufferView& view = gltf.bufferViews[i];
        if (view.buffer != 0)
            glb.json()["bufferViews"][i].update(
                {{"buffer", 0}, {"byteOffset", gltf_item(offsets, view.buffer, "buffer") + view.byteOffset}});
    }
    Json buffer = glb.json()["buffers"][0];
    buffer.erase("uri");
    glb.json()["buffers"] = Json::array({buffer});

    for (size_t i = 0; i < gltf.images.size(); ++i) {
        if (gltf.images[i].image.empty()) continue;
        Json image = glb.json()["images"][i];
        embed_image(glb, image, std::as_bytes(std::span(gltf.images[i].image)));
        glb.json()["images"][i] = std::move(image);
    }
    return glb;
}

/// An empty file whose one scene shows all the model's nodes.
GlbBuilder new_file(const bw_model* model) {
    GlbBuilder glb;
    glb.json()["asset"] = {{"version", "2.0"}, {"generator", text("Bonewright ", bw_version())}};
    std::vector<uint32_t> roots = first_indices(get<bw_model_counts>(bw_model_get_counts, model).nodes);
    std::erase_if(roots, [&](uint32_t node) { return get<bw_node>(bw_model_get_node, model, node).parent >= 0; });
    const size_t scene = glb.add("scenes", {{"nodes", roots}});
    glb.json()["scene"] = scene;
    return glb;
}

/// Puts a new mesh's node in the scenes that show its skeleton, and marks it if a bake added it to a character.
void place_new_mesh(Json& tree, const bw_model* model, size_t node, MeshRole role) {
    Json mark{{"version", mark_version}};
    if (role == MeshRole::late_target) mark[target_mesh_mark] = true;
    if (role != MeshRole::own) tree["nodes"][node]["extras"][added_mark] = mark;
    const size_t first_joint = tree["skins"][tree["nodes"][node]["skin"].get<size_t>()]["joints"][0];
    for (const size_t scene : scenes_with(tree, model, first_joint)) tree["scenes"][scene]["nodes"].push_back(node);
}

void mark_driven_bones(Json& nodes, size_t first_new, const bw_model* model) {
    const std::vector<std::string> driven = bones_with_drivers(model);
    for (size_t node = first_new; node < nodes.size(); ++node)
        if (std::ranges::count(driven, nodes[node].value("name", "")) > 0)
            nodes[node]["extras"][added_mark] = {{"version", mark_version}, {driven_bone_mark, true}};
}

GlbBuilder file_of(const Character& character) {
    const GltfModel* original = character.original.get();
    const bw_model* model = character.model.get();
    GlbBuilder glb = original != nullptr ? open_for_editing(*original->file) : new_file(model);
    const size_t old_nodes = original != nullptr ? original->file->model.nodes.size() : 0;
    const bool has_one_root = original == nullptr && glb.json()["scenes"][0]["nodes"].size() == 1;
    add_nodes(glb, model, old_nodes);
    mark_driven_bones(glb.json()["nodes"], old_nodes, model);
    add_spring_bones(glb.json(), model, old_nodes);
    MorphNodes morph_nodes;
    if (original != nullptr) {
        update_weights(glb, *original, model);
        add_new_shape_keys(glb, *original, model);
        for (const auto& mesh : original->meshes) morph_nodes.push_back({mesh.node});
    }
    const size_t materials = glb.json().value("materials", Json::array()).size();
    const std::vector<std::vector<size_t>> nodes = add_meshes(glb, model, character.new_meshes, morph_nodes);
    for (size_t mesh = 0; mesh < nodes.size(); ++mesh)
        for (const size_t node : nodes[mesh]) place_new_mesh(glb.json(), model, node, character.new_meshes[mesh].role);
    if (has_one_root && !nodes.empty())
        for (Json& skin : glb.json()["skins"]) skin["skeleton"] = glb.json()["scenes"][0]["nodes"][0];
    add_vrm_material_properties(glb.json(), materials);
    update_clips(glb, character, morph_nodes);
    glb.fill_empty_accessors();
    return glb;
}

} // namespace

void write_glb(std::ostream& out, const Character& character) {
    try {
        file_of(character).write(out);
    } catch (const Json::exception& error) { // reading it overlooks a field of the wrong type
        if (!character.original) throw;
        throw BadFile(character.original->file->path.string(),
                      BadInput(text("its JSON is not valid glTF: ", error.what())));
    }
}

} // namespace bw::io
