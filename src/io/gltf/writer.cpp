#include "io/gltf/writer.hpp"

#include "io/driven_names.hpp"
#include "io/gltf/clips.hpp"
#include "io/gltf/file.hpp"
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
GlbBuilder open_for_editing(const std::filesystem::path& file) {
    const GltfFile loaded = load_gltf(file, true); // the files that it refers to were checked when it was read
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
        embed_image(glb, image, gltf.images[i].image);
        glb.json()["images"][i] = std::move(image);
    }
    return glb;
}

/// Marks the nodes of a bake's meshes, and puts them in the scenes that show their skeleton.
void place_added_meshes(GlbBuilder& glb, const Character& character, std::span<const size_t> nodes) {
    for (const size_t node : nodes) {
        Json mark{{"version", mark_version}};
        if (character.new_meshes_are_target_meshes) mark[target_mesh_mark] = true;
        glb.json()["nodes"][node]["extras"][added_mark] = mark;
        const size_t first_joint = glb.json()["skins"].back()["joints"][0];
        for (const size_t scene : scenes_with(glb.json(), character.model.get(), first_joint))
            glb.json()["scenes"][scene]["nodes"].push_back(node);
    }
}

void mark_driven_bones(Json& nodes, size_t first_new, const bw_model* model) {
    const std::vector<std::string> driven = bones_with_drivers(model);
    for (size_t node = first_new; node < nodes.size(); ++node)
        if (std::ranges::count(driven, nodes[node].value("name", "")) > 0)
            nodes[node]["extras"][added_mark] = {{"version", mark_version}, {driven_bone_mark, true}};
}

GlbBuilder edited_file(const Character& character) {
    const GltfModel& original = *character.original;
    const bw_model* model = character.model.get();
    GlbBuilder glb = open_for_editing(original.file.path);
    const size_t old_nodes = get<bw_model_counts>(bw_model_get_counts, original.model.get()).nodes;
    add_nodes(glb, model, old_nodes);
    mark_driven_bones(glb.json()["nodes"], old_nodes, model);
    add_spring_bones(glb.json(), model, old_nodes);
    update_weights(glb, original, model);
    add_new_shape_keys(glb, original, model);
    const size_t materials = glb.json().value("materials", Json::array()).size();
    MorphNodes morph_nodes;
    for (const auto& mesh : original.meshes) morph_nodes.push_back({mesh.node});
    place_added_meshes(glb, character, add_meshes(glb, model, character.new_meshes, morph_nodes));
    add_vrm_material_properties(glb.json(), materials);
    update_clips(glb, character, morph_nodes);
    glb.fill_empty_accessors();
    return glb;
}

GlbBuilder new_file(const Character& character) {
    GlbBuilder glb;
    glb.json()["asset"] = {{"version", "2.0"}, {"generator", text("Bonewright ", bw_version())}};
    add_nodes(glb, character.model.get(), 0);
    MorphNodes morph_nodes;
    std::vector<size_t> roots = add_meshes(glb, character.model.get(), character.new_meshes, morph_nodes);
    update_clips(glb, character, morph_nodes);
    roots.insert(roots.begin(), 0);
    glb.json()["skins"][0]["skeleton"] = 0;
    const size_t scene = glb.add("scenes", {{"nodes", roots}});
    glb.json()["scene"] = scene;
    glb.fill_empty_accessors();
    return glb;
}

} // namespace

void write_glb(std::ostream& out, const Character& character) {
    if (!character.original) return new_file(character).write(out);
    try {
        edited_file(character).write(out);
    } catch (const Json::exception& error) { // reading it overlooks a field of the wrong type
        throw BadFile(character.original->file.path.string(),
                      BadInput(text("its JSON is not valid glTF: ", error.what())));
    }
}

} // namespace bw::io
