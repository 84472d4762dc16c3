#include "io/glb_clips.hpp"

#include <algorithm>
#include <set>

#include "io/glb_builder.hpp"
#include "io/glb_writer.hpp"
#include "io/library.hpp"

namespace bw::io {
namespace {

bool same_channel(const bw_channel& a, const bw_channel& b) {
    return a.target == b.target && a.property == b.property && a.interpolation == b.interpolation &&
           std::ranges::equal(std::span(a.times, a.key_count), std::span(b.times, b.key_count)) &&
           std::ranges::equal(std::span(a.values, a.value_count), std::span(b.values, b.value_count));
}

/// With their samplers, which players may count towards the clip's length.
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

/// Returns how many of the clip's channels stay.
size_t drop_replaced(GlbBuilder& glb, const bw_model* before, const bw_model* after, size_t clip) {
    const size_t now = get<bw_clip>(bw_model_get_clip, after, clip).channel_count;
    std::set<std::pair<size_t, std::string>> gone;
    size_t kept = 0;
    for (size_t index = 0; index < get<bw_clip>(bw_model_get_clip, before, clip).channel_count; ++index) {
        const auto old = get<bw_channel>(bw_model_get_channel, before, clip, index);
        if (kept < now && same_channel(old, get<bw_channel>(bw_model_get_channel, after, clip, kept))) ++kept;
        else gone.emplace(old.target, path_of(old.property));
    }
    if (!gone.empty()) remove_channels(glb.json()["animations"][clip], gone);
    return kept;
}

} // namespace

void update_clips(GlbBuilder& glb, const bw_model* before, const bw_model* after) {
    const size_t old_clips = before == nullptr ? 0 : get<bw_model_counts>(bw_model_get_counts, before).clips;
    const std::vector<std::string> names = clip_names(after);
    for (size_t clip = 0; clip < names.size(); ++clip) {
        if (clip >= old_clips) glb.add("animations", {{"name", names[clip]}});
        ChannelWriter writer(glb, clip);
        for (size_t index = clip < old_clips ? drop_replaced(glb, before, after, clip) : 0;
             index < get<bw_clip>(bw_model_get_clip, after, clip).channel_count; ++index) {
            const auto channel = get<bw_channel>(bw_model_get_channel, after, clip, index);
            writer.add(channel, channel.target);
        }
    }
}

} // namespace bw::io
