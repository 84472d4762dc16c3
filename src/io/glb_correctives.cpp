#include "io/glb_correctives.hpp"

#include <algorithm>

#include "io/glb_editor.hpp"
#include "io/glb_writer.hpp"

namespace bw::io {
namespace {

/// The part of a shape that lies on `count` vertices from `first`.
Json target_of(GlbBuilder& glb, const bw_shape& shape, size_t first, size_t count, bool with_normals) {
    const std::span all(shape.vertices, shape.vertex_count);
    const auto begin = std::ranges::lower_bound(all, first), end = std::ranges::lower_bound(all, first + count);
    std::vector<uint32_t> places(begin, end);
    for (uint32_t& place : places) place -= uint32_t(first);
    const auto add = [&](const float* vectors) {
        return glb.add_sparse(places, {vectors + 3 * (begin - all.begin()), 3 * places.size()}, count);
    };
    Json target{{"POSITION", add(shape.offsets)}};
    if (with_normals && shape.normal_offsets != nullptr) target["NORMAL"] = add(shape.normal_offsets);
    return target;
}

void add_targets(GlbBuilder& glb, Json& mesh, size_t old_count, std::span<const bw_shape> shapes) {
    size_t first = 0;
    for (Json& primitive : mesh["primitives"]) {
        const size_t count = glb.json()["accessors"][primitive["attributes"]["POSITION"].get<size_t>()]["count"];
        const bool with_normals = primitive["attributes"].contains("NORMAL");
        Json& targets = primitive["targets"];
        while (targets.size() < old_count) targets.push_back({{"POSITION", glb.add_sparse({}, {}, count)}});
        for (const bw_shape& shape : shapes) targets.push_back(target_of(glb, shape, first, count, with_normals));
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
    const size_t index = own_mesh(glb, node);
    Json mesh = glb.json()["meshes"][index];
    add_targets(glb, mesh, old_count, shapes);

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

/// glTF animates only nodes that are stored as a translation, a rotation and a scale.
void drop_matrix(GlbBuilder& glb, const bw_model* model, size_t index) {
    if (glb.json()["nodes"][index].erase("matrix") == 0) return;
    const auto node = get<bw_node>(bw_model_get_node, model, index);
    glb.json()["nodes"][index].update(
        {{"translation", node.translation}, {"rotation", node.rotation}, {"scale", node.scale}});
}

std::vector<bw_channel> channels_of(const bw_model* model, size_t clip) {
    std::vector<bw_channel> channels(get<bw_clip>(bw_model_get_clip, model, clip).channel_count);
    for (size_t i = 0; i < channels.size(); ++i) channels[i] = get<bw_channel>(bw_model_get_channel, model, clip, i);
    return channels;
}

} // namespace

void write_with_correctives(std::ostream& out, const GltfModel& character, const bw_model* corrected) {
    GlbBuilder glb = open_for_editing(character.file.path);
    std::vector<uint8_t> changed;
    for (size_t mesh = 0; mesh < character.mesh_nodes.size(); ++mesh) {
        const size_t old_count = get<bw_mesh>(bw_model_get_mesh, character.model.get(), mesh).shape_count;
        std::vector<bw_shape> shapes;
        for (size_t i = old_count; i < get<bw_mesh>(bw_model_get_mesh, corrected, mesh).shape_count; ++i)
            shapes.push_back(get<bw_shape>(bw_model_get_shape, corrected, mesh, i));
        changed.push_back(uint8_t(!shapes.empty()));
        if (!shapes.empty()) add_shapes(glb, character.mesh_nodes[mesh], old_count, shapes);
    }
    for (size_t clip = 0; clip < get<bw_model_counts>(bw_model_get_counts, corrected).clips; ++clip) {
        ChannelWriter writer(glb, clip);
        for (const bw_channel& channel : channels_of(corrected, clip))
            if (channel.property == BW_AMOUNTS && changed[channel.target] != 0)
                writer.add(channel, character.mesh_nodes[channel.target]);
    }
    glb.write(out);
}

void write_with_clips(std::ostream& out, const GltfModel& character, const bw_model* driven) {
    GlbBuilder glb = open_for_editing(character.file.path);
    std::vector<std::string> names = clip_names(character.model.get());
    const std::vector<std::string> added = clip_names(driven);
    for (size_t clip = 0; clip < added.size(); ++clip) {
        const auto place = size_t(std::ranges::find(names, added[clip]) - names.begin());
        if (place == names.size()) names.push_back(added[clip]);
        glb.json()["animations"][place].update(
            {{"name", added[clip]}, {"channels", Json::array()}, {"samplers", Json::array()}});

        const std::vector<bw_channel> channels = channels_of(driven, clip);
        require(!channels.empty(), "the clip \"", added[clip], "\" moves none of its bones");
        ChannelWriter writer(glb, place);
        for (const bw_channel& channel : channels) {
            const size_t node = channel.property == BW_AMOUNTS ? character.mesh_nodes[channel.target] : channel.target;
            drop_matrix(glb, driven, node);
            writer.add(channel, node);
        }
    }
    glb.write(out);
}

} // namespace bw::io
