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
    ChannelWriter(GlbBuilder& glb, size_t clip, const MorphNodes& morph_nodes)
        : glb_(glb), clip_(clip), morph_nodes_(morph_nodes) {}

    /// A channel of amounts takes the place of any that its mesh's nodes have. Its numbers must outlive the writer.
    void add(const bw_channel& channel);

private:
    size_t add_sampler(const bw_channel& channel);
    void add_target(size_t sampler, size_t node, bw_property property);

    GlbBuilder& glb_;
    size_t clip_;
    const MorphNodes& morph_nodes_;
    std::span<const float> times_;
    size_t times_accessor_ = 0;
};

void ChannelWriter::add(const bw_channel& channel) {
    const std::vector<size_t> nodes =
        channel.property == BW_AMOUNTS ? morph_nodes_.at(channel.target) : std::vector{channel.target};
    if (nodes.empty()) return;
    const size_t sampler = add_sampler(channel);
    for (const size_t node : nodes) add_target(sampler, node, channel.property);
}

size_t ChannelWriter::add_sampler(const bw_channel& channel) {
    constexpr std::array<size_t, 4> widths{3, 4, 3, 1};
    constexpr std::array interpolations{"LINEAR", "STEP", "CUBICSPLINE"};
    if (const std::span times(channel.times, channel.key_count); !std::ranges::equal(times, times_)) {
        times_ = times;
        times_accessor_ = glb_.add_accessor(times, 1, GlbBuilder::Use::other, true);
    }
    const auto property = size_t(channel.property);
    const size_t values = glb_.add_accessor(std::span(channel.values, channel.value_count), widths.at(property));

    Json& animation = glb_.json()["animations"][clip_];
    animation["samplers"].push_back({{"input", times_accessor_},
                                     {"output", values},
                                     {"interpolation", interpolations.at(size_t(channel.interpolation))}});
    return animation["samplers"].size() - 1;
}

void ChannelWriter::add_target(size_t sampler, size_t node, bw_property property) {
    Json& animation = glb_.json()["animations"][clip_];
    for (Json& old : animation["channels"]) {
        if (property != BW_AMOUNTS || old["target"].value("node", SIZE_MAX) != node ||
            old["target"]["path"] != "weights")
            continue;
        old["sampler"] = sampler;
        return;
    }
    animation["channels"].push_back({{"sampler", sampler}, {"target", {{"node", node}, {"path", path_of(property)}}}});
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

/// For a clip that the file has.
void edit_animation(GlbBuilder& glb, size_t animation, const GltfModel& original, const bw_model* model, size_t clip,
                    const MorphNodes& morph_nodes) {
    const bw_model* before = original.model.get();
    const std::vector<bw_channel> channels = node_channels_of(model, clip);
    const size_t kept =
        remove_changed_channels(glb.json()["animations"][animation], node_channels_of(before, animation), channels);
    ChannelWriter writer(glb, animation, morph_nodes);
    for (const bw_channel& channel : std::span(channels).subspan(kept)) writer.add(channel);

    const std::vector<bw_channel> old_channels = channels_of(before, animation);
    for (const bw_channel& channel : channels_of(model, clip)) {
        const auto is_same = [&](const bw_channel& old) { return same_channel(old, channel); };
        if (channel.property == BW_AMOUNTS && std::ranges::none_of(old_channels, is_same)) writer.add(channel);
    }
}

/// For a clip that a bake has made, or that is from another file. `animation` may be one past the last.
void replace_animation(GlbBuilder& glb, size_t animation, const bw_model* model, size_t clip,
                       const MorphNodes& morph_nodes) {
    const char* name = get<bw_clip>(bw_model_get_clip, model, clip).name;
    const std::vector<bw_channel> channels = channels_of(model, clip);
    require(!channels.empty(), "the clip \"", name, "\" moves none of its bones");
    glb.json()["animations"][animation].update(
        {{"name", name}, {"channels", Json::array()}, {"samplers", Json::array()}});
    ChannelWriter writer(glb, animation, morph_nodes);
    for (const bw_channel& channel : channels) writer.add(channel);
}

} // namespace

void update_clips(GlbBuilder& glb, const Character& character, const MorphNodes& morph_nodes) {
    std::vector<std::string> in_the_file;
    if (character.original) in_the_file = clip_names(character.original->model.get());
    std::vector<std::shared_ptr<bw_model>> models = character.before_driving;
    models.push_back(character.model);
    for (size_t i = 0; i < models.size(); ++i) {
        const bw_model* model = models[i].get();
        const std::vector<std::string> names = clip_names(model), earlier = in_the_file;
        for (size_t clip = 0; clip < names.size(); ++clip) {
            const auto found = std::ranges::find(earlier, names[clip]);
            const bool is_new = found == earlier.end();
            const size_t animation = is_new ? in_the_file.size() : size_t(found - earlier.begin());
            if (is_new) in_the_file.push_back(names[clip]);
            if (is_new || i > 0) replace_animation(glb, animation, model, clip, morph_nodes);
            else edit_animation(glb, animation, *character.original, model, clip, morph_nodes);
            if (i == 0 && clip == 0) name_baked_shapes(glb.json()["animations"][animation], character.baked_shapes);
        }
    }
    drop_animated_matrices(glb.json(), character.model.get());
}

} // namespace bw::io
