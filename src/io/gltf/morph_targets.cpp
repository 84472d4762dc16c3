#include "io/gltf/morph_targets.hpp"

#include <algorithm>

#include "io/gltf/meshes.hpp"

namespace bw::io {
namespace {

/// The part of a shape that lies on one primitive.
struct MorphTarget {
    std::vector<uint32_t> vertices;
    std::vector<float> offsets, normal_offsets;
    bool has_normals;

    bool operator==(const MorphTarget&) const = default;
};

/// On `count` vertices from `first`.
MorphTarget morph_target_of(const bw_shape& shape, size_t first, size_t count, bool with_normals) {
    const std::span all(shape.vertices, shape.vertex_count);
    const auto begin = std::ranges::lower_bound(all, first), end = std::ranges::lower_bound(all, first + count);
    const auto slice = [&](const float* vectors) {
        return std::vector(vectors + 3 * (begin - all.begin()), vectors + 3 * (end - all.begin()));
    };
    MorphTarget morph{{begin, end}, slice(shape.offsets), {}, with_normals && shape.normal_offsets != nullptr};
    for (uint32_t& vertex : morph.vertices) vertex -= uint32_t(first);
    if (morph.has_normals) morph.normal_offsets = slice(shape.normal_offsets);
    return morph;
}

/// On copies of vertices, as at seams. `originals` has the model's vertex for each.
MorphTarget morph_target_of(const bw_shape& shape, std::span<const uint32_t> originals, bool with_normals) {
    const std::span changed(shape.vertices, shape.vertex_count);
    MorphTarget morph{{}, {}, {}, with_normals && shape.normal_offsets != nullptr};
    for (uint32_t copy = 0; copy < originals.size(); ++copy) {
        const auto found = std::ranges::lower_bound(changed, originals[copy]);
        if (found == changed.end() || *found != originals[copy]) continue;
        const auto append = [row = 3 * (found - changed.begin())](std::vector<float>& to, const float* vectors) {
            to.insert(to.end(), vectors + row, vectors + row + 3);
        };
        morph.vertices.push_back(copy);
        append(morph.offsets, shape.offsets);
        if (morph.has_normals) append(morph.normal_offsets, shape.normal_offsets);
    }
    return morph;
}

/// A vertex's copy on one side of a hard edge has a normal of its own. It turns as the vertex's does.
Vec3f offset_for_copy(const Vec3f& offset, const Vec3f& vertex_normal, const Vec3f& copy_normal) {
    if (copy_normal == vertex_normal) return offset;
    return cross(cross(vertex_normal, offset), copy_normal) + copy_normal * dot(vertex_normal, offset);
}

MorphTarget morph_target_of(const bw_shape& shape, size_t first, const PartMesh& part, const Primitive& primitive) {
    std::vector<uint32_t> vertices = primitive.vertices;
    for (uint32_t& vertex : vertices) vertex += uint32_t(first);
    MorphTarget morph = morph_target_of(shape, vertices, !primitive.normals.empty());
    for (size_t row = 0; row < morph.vertices.size() && morph.has_normals; ++row) {
        const uint32_t copy = morph.vertices[row];
        auto& offset = reinterpret_cast<Vec3f&>(morph.normal_offsets[3 * row]);
        offset = offset_for_copy(offset, part.normals[primitive.vertices[copy]], primitive.normals[copy]);
    }
    return morph;
}

/// With zeros for the vertices that it leaves out.
MorphTarget dense(const MorphTarget& morph, size_t count) {
    MorphTarget all{first_indices(count), std::vector<float>(3 * count),
                    std::vector<float>(morph.has_normals ? 3 * count : 0), morph.has_normals};
    for (size_t i = 0; i < 3 * morph.vertices.size(); ++i) {
        all.offsets[3 * size_t(morph.vertices[i / 3]) + i % 3] = morph.offsets[i];
        if (morph.has_normals) all.normal_offsets[3 * size_t(morph.vertices[i / 3]) + i % 3] = morph.normal_offsets[i];
    }
    return all;
}

/// It is sparse where that takes fewer bytes.
Json add_morph_target(GlbBuilder& glb, MorphTarget morph, size_t count) {
    const size_t numbers = morph.has_normals ? 6 : 3;
    if (morph.vertices.size() * (numbers + 1) >= count * numbers) morph = dense(morph, count);
    const GlbBuilder::SparseIndices indices = glb.add_sparse_indices(morph.vertices, count);
    Json added{{"POSITION", glb.add_sparse(indices, morph.offsets)}};
    if (morph.has_normals) added["NORMAL"] = glb.add_sparse(indices, morph.normal_offsets);
    return added;
}

void add_morph_targets(GlbBuilder& glb, Json& mesh, std::span<const uint32_t> weld, size_t old_count,
                       std::span<const bw_shape> shapes) {
    // By the accessor of positions and the shape. Primitives that share their vertices, as VRM's do, share these too.
    std::map<std::pair<size_t, size_t>, std::pair<MorphTarget, Json>> written;
    size_t first = 0;
    for (Json& primitive : mesh["primitives"]) {
        const size_t positions = primitive["attributes"]["POSITION"],
                     count = glb.json()["accessors"][positions]["count"];
        const bool with_normals = primitive["attributes"].value("NORMAL", -1) >= 0;
        Json& morphs = primitive["targets"];
        while (morphs.size() < old_count) morphs.push_back(add_morph_target(glb, {}, count));
        for (size_t shape = 0; shape < shapes.size(); ++shape) {
            MorphTarget morph = weld.empty() ? morph_target_of(shapes[shape], first, count, with_normals)
                                             : morph_target_of(shapes[shape], weld.subspan(first, count), with_normals);
            auto& [last, accessors] = written[{positions, shape}];
            if (accessors.is_null() || morph != last) accessors = add_morph_target(glb, morph, count);
            last = std::move(morph);
            morphs.push_back(accessors);
        }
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

/// `all` are the mesh's shapes, of which the file has the first `old_count`.
void add_shapes(GlbBuilder& glb, const GltfMesh& read, size_t old_count, std::span<const bw_shape> all) {
    const size_t node = read.node;
    const std::span shapes = all.subspan(old_count);
    const size_t index = unshare_mesh(glb, node);
    Json mesh = glb.json()["meshes"][index];
    add_morph_targets(glb, mesh, read.weld, old_count, shapes);

    const auto off = [](size_t) { return 0.0; };
    extend(mesh["weights"], old_count, off, shapes, &bw_shape::amount);
    if (Json& shown = glb.json()["nodes"][node]; shown.contains("weights"))
        extend(shown["weights"], old_count, off, shapes, &bw_shape::amount);
    Json& extras = mesh["extras"];
    require(extras.is_null() || extras.is_object(), "the extras of mesh ", index,
            " are not an object, so its shapes cannot be named");
    const auto old_name = [&](size_t i) { return *all[i].name == 0 ? text("target_", i) : all[i].name; };
    extend(extras["targetNames"], old_count, old_name, shapes, &bw_shape::name);
    for (Json& primitive : mesh["primitives"]) // where VRM 0.x has them
        if (primitive.contains("extras") && primitive["extras"].contains("targetNames"))
            extend(primitive["extras"]["targetNames"], old_count, old_name, shapes, &bw_shape::name);
    glb.json()["meshes"][index] = std::move(mesh);
}

} // namespace

std::vector<bw_shape> shapes_of(const bw_model* model, size_t mesh) {
    std::vector<bw_shape> shapes(get<bw_mesh>(bw_model_get_mesh, model, mesh).shape_count);
    for (size_t i = 0; i < shapes.size(); ++i) shapes[i] = get<bw_shape>(bw_model_get_shape, model, mesh, i);
    return shapes;
}

bool any_changes(std::span<const bw_shape> shapes, size_t first, size_t count) {
    return std::ranges::any_of(shapes, [&](const bw_shape& shape) {
        const std::span changed(shape.vertices, shape.vertex_count);
        return std::ranges::lower_bound(changed, first) != std::ranges::lower_bound(changed, first + count);
    });
}

Json add_primitive_targets(GlbBuilder& glb, std::span<const bw_shape> shapes, size_t first, const PartMesh& part,
                           const Primitive& primitive) {
    Json targets = Json::array();
    for (const bw_shape& shape : shapes)
        targets.push_back(
            add_morph_target(glb, morph_target_of(shape, first, part, primitive), primitive.vertices.size()));
    return targets;
}

void name_morph_targets(Json& mesh, std::span<const bw_shape> shapes) {
    for (const bw_shape& shape : shapes) {
        mesh["weights"].push_back(shape.amount);
        mesh["extras"]["targetNames"].push_back(shape.name);
    }
}

void add_new_shape_keys(GlbBuilder& glb, const GltfModel& original, const bw_model* changed) {
    for (size_t mesh = 0; mesh < original.meshes.size(); ++mesh) {
        const size_t old_count = get<bw_mesh>(bw_model_get_mesh, original.model.get(), mesh).shape_count;
        const std::vector<bw_shape> shapes = shapes_of(changed, mesh);
        if (shapes.size() > old_count) add_shapes(glb, original.meshes[mesh], old_count, shapes);
    }
}

} // namespace bw::io
