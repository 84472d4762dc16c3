#include "io/gltf/clips.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "io/gltf/reader.hpp"

namespace bw::io {
namespace {

/// As glTF calls it.
const char* path_of(bw_property property) {
    return std::array{"translation", "rotation", "scale", "weights"}.at(size_t(property));
}

/// Adds channels to one of a file's animations. Those that follow each other with the same times share them.
class ChannelWriter {
public:
    ChannelWriter(GlbBuilder& glb, size_t clip) : glb_(glb), clip_(clip) {}

    /// A channel of amounts takes the place of the one that the node has. Its numbers must outlive the writer.
    void add(const bw_channel& channel, size_t node);

private:
    GlbBuilder& glb_;
    size_t clip_;
    std::span<const float> times_;
    size_t times_accessor_ = 0;
};

void ChannelWriter::add(const bw_channel& channel, size_t node) {
    constexpr std::array<size_t, 4> widths{3, 4, 3, 1};
    constexpr std::array interpolations{"LINEAR", "STEP", "CUBICSPLINE"};
    if (const std::span times(channel.times, channel.key_count); !std::ranges::equal(times, times_)) {
        times_ = times;
        times_accessor_ = glb_.add_accessor(times, 1, GlbBuilder::Use::other, true);
    }
    const auto property = size_t(channel.property);
    const size_t values = glb_.add_accessor(std::span(channel.values, channel.value_count), widths.at(property));

    Json& animation = glb_.json()["animations"][clip_];
    const size_t sampler = animation["samplers"].size();
    animation["samplers"].push_back({{"input", times_accessor_},
                                     {"output", values},
                                     {"interpolation", interpolations.at(size_t(channel.interpolation))}});
    for (Json& old : animation["channels"]) {
        if (channel.property != BW_AMOUNTS || old["target"].value("node", SIZE_MAX) != node ||
            old["target"]["path"] != "weights")
            continue;
        old["sampler"] = sampler;
        return;
    }
    animation["channels"].push_back(
        {{"sampler", sampler}, {"target", {{"node", node}, {"path", path_of(channel.property)}}}});
}

/// glTF animates only nodes that are stored as a translation, a rotation and a scale.
void drop_animated_matrices(Json& tree, const bw_model* model) {
    if (!tree.contains("animations")) return;
    for (const Json& animation : tree["animations"]) {
        for (const Json& channel : animation.value("channels", Json::array())) {
            const size_t index = channel.value("target", Json::object()).value("node", SIZE_MAX);
            if (index >= tree["nodes"].size() || tree["nodes"][index].erase("matrix") == 0) continue;
            const auto node = get<bw_node>(bw_model_get_node, model, index);
            tree["nodes"][index].update(
                {{"translation", node.translation}, {"rotation", node.rotation}, {"scale", node.scale}});
        }
    }
}

/// Says which shape key each frame of a clip shows, after the first.
void name_baked_shapes(Json& animation, const std::vector<std::string>& shapes) {
    if (shapes.empty()) return;
    if (!animation["extras"].is_object()) animation["extras"] = Json::object();
    animation["extras"][added_mark] = {{"version", mark_version}, {"shapes", shapes}};
}

/// Their samplers go too, since players may count those towards the clip's length.
void remove_channels(Json& animation, const std::set<std::pair<size_t, std::string>>& gone) {
    Json channels = Json::array(), samplers = Json::array();
    for (Json channel : animation["channels"]) {
        const Json& target = channel["target"];
        if (gone.contains({target.value("node", SIZE_MAX), target.value("path", "")})) continue;
        samplers.push_back(animation["samplers"][channel["sampler"].get<size_t>()]);
        channel["sampler"] = samplers.size() - 1;
        channels.push_back(std::move(channel));
    }
    animation.update({{"channels", channels}, {"samplers", samplers}});
}

std::vector<bw_channel> node_channels_of(const bw_model* model, size_t clip) {
    std::vector<bw_channel> channels = channels_of(model, clip);
    std::erase_if(channels, [](const bw_channel& channel) { return channel.property == BW_AMOUNTS; });
    return channels;
}

/// Removes the channels of `before` that `after` lacks or has changed. Returns how many stay.
size_t remove_changed_channels(Json& animation, std::span<const bw_channel> before, std::span<const bw_channel> after) {
    std::set<std::pair<size_t, std::string>> gone;
    size_t kept = 0;
    for (const bw_channel& old : before) {
        if (kept < after.size() && same_channel(old, after[kept])) ++kept;
        else gone.emplace(old.target, path_of(old.property));
    }
    if (!gone.empty()) remove_channels(animation, gone);
    return kept;
}

/// For a clip that the file has. Amounts are written only for the meshes that have gained shape keys.
void edit_animation(GlbBuilder& glb, size_t animation, const GltfModel& original, const bw_model* model, size_t clip) {
    const bw_model* before = original.model.get();
    const std::vector<bw_channel> channels = node_channels_of(model, clip);
    const size_t kept =
        remove_changed_channels(glb.json()["animations"][animation], node_channels_of(before, animation), channels);
    ChannelWriter writer(glb, animation);
    for (const bw_channel& channel : std::span(channels).subspan(kept)) writer.add(channel, channel.target);

    const auto shape_count = [](const bw_model* of, size_t mesh) {
        return get<bw_mesh>(bw_model_get_mesh, of, mesh).shape_count;
    };
    for (const bw_channel& channel : channels_of(model, clip))
        if (channel.property == BW_AMOUNTS && shape_count(model, channel.target) > shape_count(before, channel.target))
            writer.add(channel, original.meshes[channel.target].node);
}

/// For a clip that a bake has made.
void append_animation(GlbBuilder& glb, const bw_model* model, size_t clip) {
    ChannelWriter writer(glb, glb.add("animations", {{"name", get<bw_clip>(bw_model_get_clip, model, clip).name}}));
    for (const bw_channel& channel : node_channels_of(model, clip)) writer.add(channel, channel.target);
}

/// For a clip from another file. `animation` may be one past the last.
void replace_animation(GlbBuilder& glb, size_t animation, const GltfModel& original, const bw_model* model,
                       size_t clip) {
    const char* name = get<bw_clip>(bw_model_get_clip, model, clip).name;
    const std::vector<bw_channel> channels = channels_of(model, clip);
    require(!channels.empty(), "the clip \"", name, "\" moves none of its bones");
    glb.json()["animations"][animation].update(
        {{"name", name}, {"channels", Json::array()}, {"samplers", Json::array()}});
    ChannelWriter writer(glb, animation);
    for (const bw_channel& channel : channels)
        writer.add(channel, channel.property == BW_AMOUNTS ? original.meshes[channel.target].node : channel.target);
}

} // namespace

void update_clips(GlbBuilder& glb, const Character& character) {
    const bw_model* model = character.model.get();
    const std::vector<std::string> names = clip_names(model);
    std::vector<std::string> in_the_file;
    if (character.original) in_the_file = clip_names(character.original->model.get());
    for (size_t clip = 0; clip < names.size(); ++clip) {
        const auto animation = size_t(std::ranges::find(in_the_file, names[clip]) - in_the_file.begin());
        const bool is_new = animation == in_the_file.size();
        if (character.clips_are_imported) {
            if (is_new) in_the_file.push_back(names[clip]);
            replace_animation(glb, animation, *character.original, model, clip);
        } else if (is_new) {
            append_animation(glb, model, clip);
        } else {
            edit_animation(glb, animation, *character.original, model, clip);
        }
        if (clip == 0)
            name_baked_shapes(is_new ? glb.json()["animations"].back() : glb.json()["animations"][animation],
                              character.baked_shapes);
    }
    drop_animated_matrices(glb.json(), model);
}

} // namespace bw::io
