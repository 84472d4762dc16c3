#include "skeleton/driven_amounts.hpp"

#include <cmath>
#include <map>

namespace bw {
namespace {

/// A frame this near to a key of the bones is that key, rounded.
constexpr double same_moment = 1e-4;

struct DrivenShape {
    size_t shape;
    size_t key;
};

/// For each mesh, the shapes that the table drives.
std::vector<std::vector<DrivenShape>> driven_shapes(const Model& model, const DriverTable& table) {
    std::map<std::string, size_t> keys;
    for (size_t key = 0; key < table.shape_keys.size(); ++key) keys[table.shape_keys[key].shape] = key;

    std::vector<std::vector<DrivenShape>> driven;
    std::vector<uint8_t> found(table.shape_keys.size());
    for (const Mesh& mesh : model.meshes) {
        driven.emplace_back();
        for (size_t shape = 0; shape < mesh.shapes.size(); ++shape) {
            const auto key = keys.find(mesh.shapes[shape].name);
            if (key == keys.end()) continue;
            driven.back().push_back({shape, key->second});
            found[key->second] = 1;
        }
    }
    for (size_t key = 0; key < found.size(); ++key)
        require(found[key] != 0, "driven_shape_missing",
                "the character has no shape \"{shape}\", which the driver table sets: the table is of another "
                "character, or of another fit",
                table.shape_keys[key].shape);
    return driven;
}

/// Turns a linear channel into a cubic one with the same straight lines, but `curve`'s own in the columns not driven.
Channel with_curves(const Channel& linear, const Channel& curve, std::span<const DrivenShape> driven) {
    const size_t width = linear.width(), keys = linear.times.size();
    Channel cubic{linear.property, linear.target, Interpolation::cubic, linear.times, {}};
    cubic.values.resize(3 * keys * width);
    for (size_t key = 0; key < keys; ++key)
        std::copy_n(&linear.values[key * width], width, &cubic.values[(3 * key + 1) * width]);

    std::array<std::vector<double>, 4> at; // four even samples give a cubic's slopes exactly
    for (size_t key = 0; key + 1 < keys; ++key) {
        const double span = double(linear.times[key + 1]) - linear.times[key];
        float *out = &cubic.values[(3 * key + 2) * width], *in = out + width;
        for (size_t i = 0; i < at.size(); ++i) sample(curve, linear.times[key] + span * double(i) / 3, at[i]);
        for (size_t i = 0; i < width; ++i) {
            out[i] = float((-11 * at[0][i] + 18 * at[1][i] - 9 * at[2][i] + 2 * at[3][i]) / (2 * span));
            in[i] = float((11 * at[3][i] - 18 * at[2][i] + 9 * at[1][i] - 2 * at[0][i]) / (2 * span));
        }
        for (const auto [i, unused] : driven)
            out[i] = in[i] = float((linear.values[(key + 1) * width + i] - linear.values[key * width + i]) / span);
    }
    return cubic;
}

void set_amounts(Clip& clip, Channel amounts, std::span<const DrivenShape> driven) {
    const auto old = std::ranges::find_if(clip.channels, [&](const Channel& channel) {
        return channel.property == Property::amounts && channel.target == amounts.target;
    });
    if (old == clip.channels.end()) clip.channels.push_back(std::move(amounts));
    else *old = old->interpolation == Interpolation::cubic ? with_curves(amounts, *old, driven) : std::move(amounts);
}

/// The place in `to` of a channel's target in `from`.
std::optional<uint32_t> counterpart(const Channel& channel, const Model& from, const Model& to) {
    if (channel.property != Property::amounts) return find_node(to, from.nodes[channel.target].name, channel.target);
    const Mesh& mesh = from.meshes[channel.target];
    for (size_t step = 0; step < to.meshes.size(); ++step) {
        const auto place = uint32_t((channel.target + step) % to.meshes.size());
        if (to.meshes[place].name == mesh.name && to.meshes[place].shapes.size() >= mesh.shapes.size()) return place;
    }
    return std::nullopt;
}

} // namespace

std::vector<float> following_times(const Clip& clip, std::span<const uint32_t> nodes, double fps) {
    std::vector<float> times;
    for (const Channel& channel : clip.channels) {
        const bool drives = channel.property == Property::rotation && std::ranges::count(nodes, channel.target) > 0;
        if (!drives && channel.property != Property::amounts) continue;
        const size_t width = channel.width();
        for (size_t key = 0; key < channel.times.size(); ++key) {
            times.push_back(channel.times[key]);
            const float* value = &channel.values[key * width];
            if (key > 0 && channel.interpolation == Interpolation::step && !std::equal(value - width, value, value))
                times.push_back(std::nextafter(channel.times[key], -1.0F));
        }
    }
    std::ranges::sort(times);
    times.erase(std::unique(times.begin(), times.end()), times.end());

    std::vector<float> all = times;
    for (size_t frame = 0, frames = frame_count(clip, fps); frame < frames; ++frame) {
        const double seconds = std::min(double(frame) / fps, clip.duration());
        const auto near = std::ranges::lower_bound(times, float(seconds - same_moment));
        if (near == times.end() || *near > seconds + same_moment) all.push_back(float(seconds));
    }
    std::ranges::sort(all);
    return all;
}

void widen(Channel& amounts, const Mesh& mesh) {
    const size_t width = amounts.width();
    std::vector<float> values;
    for (size_t row = 0; row < amounts.values.size() / width; ++row) {
        const bool tangent = amounts.interpolation == Interpolation::cubic && row % 3 != 1;
        for (size_t i = 0; i < mesh.shapes.size(); ++i)
            values.push_back(i < width ? amounts.values[row * width + i] : tangent ? 0 : mesh.shapes[i].amount);
    }
    amounts.values = std::move(values);
}

void key_amounts(Model& corrected, double fps, const Progress& progress) {
    const DriverTable& table = corrected.drivers.value();
    const std::vector<uint32_t> nodes = table.nodes_in(corrected, "the character");
    const std::vector<std::vector<DrivenShape>> driven = driven_shapes(corrected, table);
    for (Clip& clip : corrected.clips) {
        progress.report(double(&clip - corrected.clips.data()) / double(corrected.clips.size()));
        const std::vector<float> times = following_times(clip, nodes, fps);
        std::vector<Channel> channels;
        for (uint32_t mesh = 0; mesh < driven.size(); ++mesh)
            if (!driven[mesh].empty()) channels.push_back({Property::amounts, mesh, Interpolation::linear, times, {}});

        for (const float time : times) {
            ModelPose pose = pose_at(corrected, &clip, time);
            const std::vector<float> amounts = table.amounts(nodes, pose);
            for (Channel& channel : channels) {
                std::vector<double>& row = pose.amounts[channel.target];
                for (const auto [shape, key] : driven[channel.target]) row[shape] = amounts[key];
                for (const double amount : row) channel.values.push_back(float(amount));
            }
        }
        for (Channel& channel : channels) {
            const std::span<const DrivenShape> shapes = driven[channel.target];
            set_amounts(clip, std::move(channel), shapes);
        }
    }
}

Model drive(const Model& corrected, const DriverTable& table, const Model& animations,
            std::span<const std::string> clips, double fps) {
    require(!animations.clips.empty(), "no_clips", "the animations have no clips");
    (void)table.nodes_in(animations, "the animations' skeleton");
    Model driven{corrected.nodes, corrected.parents_first, corrected.meshes, {}, table};
    for (const uint32_t index : find_clips(animations, clips, "the animations' model")) {
        Clip& clip = driven.clips.emplace_back(Clip{animations.clips[index].name, {}});
        for (Channel channel : animations.clips[index].channels) {
            const std::optional<uint32_t> target = counterpart(channel, animations, driven);
            if (!target) continue;
            channel.target = *target;
            if (channel.property == Property::amounts) widen(channel, driven.meshes[*target]);
            clip.channels.push_back(std::move(channel));
        }
    }
    key_amounts(driven, fps, Progress());
    return driven;
}

} // namespace bw
