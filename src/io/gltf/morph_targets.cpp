#include "io/gltf/morph_targets.hpp"

#include <algorithm>

#include "io/gltf/meshes.hpp"

namespace bw::io {
namespace {

/// The part of a shape that lies on `count` vertices from `first`.
Json morph_target_of(GlbBuilder& glb, const bw_shape& shape, size_t first, size_t count, bool with_normals) {
    const std::span all(shape.vertices, shape.vertex_count);
    const auto begin = std::ranges::lower_bound(all, first), end = std::ranges::lower_bound(all, first + count);
    std::vector<uint32_t> indices(begin, end);
    for (uint32_t& index : indices) index -= uint32_t(first);
    const auto add = [&](const float* vectors) {
        return glb.add_sparse(indices, {vectors + 3 * (begin - all.begin()), 3 * indices.size()}, count);
    };
    Json morph{{"POSITION", add(shape.offsets)}};
    if (with_normals && shape.normal_offsets != nullptr) morph["NORMAL"] = add(shape.normal_offsets);
    return morph;
}

void add_morph_targets(GlbBuilder& glb, Json& mesh, size_t old_count, std::span<const bw_shape> shapes) {
    size_t first = 0;
    for (Json& primitive : mesh["primitives"]) {
        const size_t count = glb.json()["accessors"][primitive["attributes"]["POSITION"].get<size_t>()]["count"];
        const bool with_normals = primitive["attributes"].contains("NORMAL");
        Json& morphs = primitive["targets"];
        while (morphs.size() < old_count) morphs.push_back({{"POSITION", glb.add_sparse({}, {}, count)}});
        for (const bw_shape& shape : shapes) morphs.push_back(morph_target_of(glb, shape, first, count, with_normals));
        first += count;
    }
}

/// Extends a list that has an item for each shape, or should have.
template <class Filler, class Item>
void extend(Json& list, size_t old_count, const Filler& filler, std::span<const bw_shape> shapes,
            Item bw_shape::*item) {
    Json items = Json::array();
    for (size_t i = 0; i < old_count; ++i)
        items.push_back(list.is_array() && i < list.size() ? list[i] : Json(filler(i)));
    for (const bw_shape& shape : shapes) items.push_back(shape.*item);
    list = items;
}

void add_shapes(GlbBuilder& glb, size_t node, size_t old_count, std::span<const bw_shape> shapes) {
    const size_t index = unshare_mesh(glb, node);
    Json mesh = glb.json()["meshes"][index];
    add_morph_targets(glb, mesh, old_count, shapes);

    const auto off = [](size_t) { return 0.0; };
    extend(mesh["weights"], old_count, off, shapes, &bw_shape::amount);
    if (Json& shown = glb.json()["nodes"][node]; shown.contains("weights"))
        extend(shown["weights"], old_count, off, shapes, &bw_shape::amount);
    Json& extras = mesh["extras"];
    require(extras.is_null() || extras.is_object(), "the extras of mesh ", index,
            " are not an object, so its shapes cannot be named");
    extend(
        extras["targetNames"], old_count, [](size_t i) { return text("target_", i); }, shapes, &bw_shape::name);
    glb.json()["meshes"][index] = std::move(mesh);
}

} // namespace

void add_new_shape_keys(GlbBuilder& glb, const GltfModel& original, const bw_model* changed) {
    for (size_t mesh = 0; mesh < original.meshes.size(); ++mesh) {
        const size_t old_count = get<bw_mesh>(bw_model_get_mesh, original.model.get(), mesh).shape_count;
        std::vector<bw_shape> shapes;
        for (size_t i = old_count; i < get<bw_mesh>(bw_model_get_mesh, changed, mesh).shape_count; ++i)
            shapes.push_back(get<bw_shape>(bw_model_get_shape, changed, mesh, i));
        if (!shapes.empty()) add_shapes(glb, original.meshes[mesh].node, old_count, shapes);
    }
}

} // namespace bw::io
