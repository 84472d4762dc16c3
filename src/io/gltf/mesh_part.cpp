#include "io/gltf/mesh_part.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace bw::io {
namespace {

bool has_attribute(const tinygltf::Primitive& primitive, const std::string& name) {
    return accessor_named(primitive.attributes, name) >= 0;
}

size_t width_of(const tinygltf::Model& gltf, int accessor) {
    const int type = gltf_item(gltf.accessors, accessor, "accessor").type;
    return type == TINYGLTF_TYPE_MAT2 ? SIZE_MAX : size_t(tinygltf::GetNumComponentsInType(uint32_t(type)));
}

/// Of all the primitives, one after another. Where one lacks it, or its alpha, a colour is white and all else is zero.
Attribute joined_attribute(const tinygltf::Model& gltf, const tinygltf::Mesh& mesh, const std::string& name,
                           size_t width) {
    Attribute joined{name, width, {}, true};
    for (const tinygltf::Primitive& primitive : mesh.primitives) {
        const size_t first = joined.values.size(),
                     vertices = gltf_item(gltf.accessors, primitive.attributes.at("POSITION"), "accessor").count;
        joined.values.resize(first + vertices * width, name.starts_with("COLOR_") ? 1 : 0);
        if (!has_attribute(primitive, name)) continue;
        const size_t own_width = width_of(gltf, primitive.attributes.at(name));
        const std::vector<float> values = read_accessor<float>(gltf, primitive.attributes.at(name), own_width);
        require(own_width <= width && values.size() == vertices * own_width, "mesh \"", mesh.name, "\" has ", vertices,
                " vertices, but ", values.size() / own_width, " of ", name);
        for (size_t i = 0; i < values.size(); ++i)
            joined.values[first + i / own_width * width + i % own_width] = values[i];
    }
    return joined;
}

void add_attributes(const tinygltf::Model& gltf, const tinygltf::Mesh& mesh, Part& part) {
    std::map<std::string, size_t> widths;
    for (const tinygltf::Primitive& primitive : mesh.primitives)
        for (const auto& [name, accessor] : primitive.attributes)
            if (accessor >= 0) widths[name] = std::max(widths[name], width_of(gltf, accessor));
    for (const auto& [name, width] : widths) {
        if (name == "POSITION" || name == "NORMAL" || name == vertex_id_attribute || name.starts_with("JOINTS_") ||
            name.starts_with("WEIGHTS_"))
            continue;
        if (width <= 4 && (name.starts_with("TEXCOORD_") || name.starts_with("COLOR_") || name.starts_with('_')))
            part.attributes.push_back(joined_attribute(gltf, mesh, name, width));
        else if (name == "TANGENT") part.lost.emplace_back("tangents, which engines compute as they import");
        else part.lost.push_back(text("the attribute ", name));
    }
}

/// Each primitive counts as a material of its own, so that the result's vertices come in the same order. glTF shades
/// one that has no normals flat.
void add_materials_and_shading(const tinygltf::Mesh& mesh, std::span<const size_t> faces,
                               const std::shared_ptr<const MaterialLibrary>& materials, Part& part) {
    const auto lacks_normals = [](const tinygltf::Primitive& p) { return !has_attribute(p, "NORMAL"); };
    part.omits_flat_normals = part.faces > 0 && std::ranges::any_of(mesh.primitives, lacks_normals);
    const bool differ = std::ranges::any_of(mesh.primitives, [&](const tinygltf::Primitive& p) {
        return p.material >= 0 || lacks_normals(p) != lacks_normals(mesh.primitives[0]);
    });
    for (size_t i = 0; i < faces.size(); ++i) {
        const tinygltf::Primitive& primitive = mesh.primitives[i];
        if (part.omits_flat_normals)
            part.smoothing_groups.insert(part.smoothing_groups.end(), faces[i],
                                         lacks_normals(primitive) ? flat_shaded : flat_shaded + 1);
        if (!differ) continue;
        part.face_materials.insert(part.face_materials.end(), faces[i], uint32_t(i));
        part.materials.push_back(primitive.material < 0 ? Material()
                                                        : Material{"", materials, size_t(primitive.material)});
    }
}

bool has_custom_properties(const tinygltf::Value& extras) {
    return std::ranges::any_of(extras.Keys(),
                               [](const std::string& key) { return key != "targetNames" && key != added_mark; });
}

std::set<std::string> lost_features(const tinygltf::Model& gltf, const tinygltf::Node& node, const tinygltf::Mesh& mesh,
                                    bool for_shapes) {
    std::set<std::string> lost;
    for (const tinygltf::Primitive& primitive : mesh.primitives) {
        if (!primitive.targets.empty() && !for_shapes) lost.insert("morph targets, of which only the motion is baked");
        if (primitive.mode == TINYGLTF_MODE_POINTS && mesh.primitives.size() > 1) lost.insert("points");
        if (primitive.mode > TINYGLTF_MODE_POINTS && primitive.mode < TINYGLTF_MODE_TRIANGLES) lost.insert("lines");
        for (const auto& [name, extension] : primitive.extensions)
            lost.insert(name == "KHR_materials_variants" ? "material variants" : text("the extension ", name));
    }
    if (has_custom_properties(node.extras) || has_custom_properties(mesh.extras)) lost.insert("custom properties");
    if (!gltf.cameras.empty()) lost.insert("the file's cameras");
    if (!gltf.lights.empty()) lost.insert("the file's lights");
    if (is_vrm(gltf)) lost.insert("the file's VRM data, such as its humanoid, expressions and springs");
    return lost;
}

} // namespace

Part part_of_mesh(const GltfModel& read, size_t index, std::span<const uint32_t> corners,
                  const std::shared_ptr<const MaterialLibrary>& materials, bool for_shapes) {
    const tinygltf::Model& gltf = read.file->model;
    const auto played = get<bw_mesh>(bw_model_get_mesh, read.model.get(), index);
    const tinygltf::Node& node = gltf.nodes[read.meshes[index].node];
    const tinygltf::Mesh& mesh = gltf.meshes[size_t(node.mesh)];
    Part part{played.name, played.vertex_count, played.faces->count};
    add_attributes(gltf, mesh, part);
    add_materials_and_shading(mesh, read.meshes[index].primitive_faces, materials, part);
    if (played.normals != nullptr)
        part.normals =
            gather_rows(std::span(reinterpret_cast<const Vec3f*>(played.normals), part.vertices), corners, 1);
    for (const std::string& lost : lost_features(gltf, node, mesh, for_shapes)) part.lost.push_back(lost);
    return part;
}

} // namespace bw::io
