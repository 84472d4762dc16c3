#include "io/gltf/vrm.hpp"

namespace bw::io {
namespace {

/// Null if the object has no such list.
Json* list_at(Json& object, const char* path) {
    const Json::json_pointer pointer(path);
    return object.contains(pointer) && object[pointer].is_array() ? &object[pointer] : nullptr;
}

void copy_items_of_mesh(Json* items, size_t mesh, size_t copy) {
    if (items == nullptr) return;
    for (size_t i = 0, count = items->size(); i < count; ++i) {
        Json item = (*items)[i];
        if (!item.contains("mesh") || item["mesh"] != mesh) continue;
        item["mesh"] = copy;
        items->push_back(std::move(item));
    }
}

} // namespace

void copy_vrm_mesh_settings(Json& tree, size_t mesh, size_t copy) {
    copy_items_of_mesh(list_at(tree, "/extensions/VRM/firstPerson/meshAnnotations"), mesh, copy);
    if (Json* groups = list_at(tree, "/extensions/VRM/blendShapeMaster/blendShapeGroups"))
        for (Json& group : *groups) copy_items_of_mesh(list_at(group, "/binds"), mesh, copy);
}

void add_vrm_material_properties(Json& tree, size_t first) {
    Json* properties = list_at(tree, "/extensions/VRM/materialProperties");
    if (properties == nullptr || !tree.contains("materials") || tree["materials"].size() <= first) return;
    while (properties->size() < tree["materials"].size()) {
        Json entry{{"name", tree["materials"][properties->size()].value("name", "")},
                   {"shader", "VRM_USE_GLTFSHADER"},
                   {"renderQueue", -1}};
        for (const char* field : {"floatProperties", "vectorProperties", "textureProperties", "keywordMap", "tagMap"})
            entry[field] = Json::object();
        properties->push_back(std::move(entry));
    }
}

} // namespace bw::io
