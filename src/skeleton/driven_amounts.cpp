#include "skeleton/driven_amounts.hpp"

#include <cmath>
#include <map>

namespace bw {
namespace {

/// A frame this near to a keyframe of the bones counts as that keyframe.
constexpr double same_moment = 1e-4;

constexpr size_t keyframes_per_task = 8;

struct DrivenShape {
    size_t shape;
    size_t shape_key;
};

/// For each mesh, the shapes that the table drives.
std::vector<std::vector<DrivenShape>> driven_shapes(const Model& model, const DriverTable& table) {
    std::map<std::string, size_t> shape_keys;
    for (size_t shape_key = 0; shape_key < table.shape_keys.size(); ++shape_key)
        shape_keys[table.shape_keys[shape_key].shape] = shape_key;

    std::vector<std::vector<DrivenShape>> driven;
    std::vector<uint8_t> found(table.shape_keys.size());
    for (const Mesh& mesh : model.meshes) {
        driven.emplace_back();
        for (size_t shape = 0; shape < mesh.shapes.size(); ++shape) {
            const auto shape_key = shape_keys.find(mesh.shapes[shape].name);
            if (shape_key == shape_keys.end()) continue;
            driven.back().push_back({shape, shape_key->second});
            found[shape_key->second] = 1;
        }
    }
    for (size_t shape_key = 0; shape_key < found.size(); ++shape_key)
        require(found[shape_key] != 0, "driven_shape_missing",
                "the character has no shape \"{shape}\", which the driver table sets: the table is of another "
                "character, or of another fit",
                table.shape_keys[shape_key].shape);
    return driven;
}

/// Converts a linear channel to a cubic one. The driven columns keep their straight lines, and the others follow
/// `curve`.
Channel with_curves(const Channel& linear, const Channel& curve, std::span<const DrivenShape> driven) {
    const size_t width = linear.width(), keyframes = linear.times.size();
    Channel cubic{linear.property, linear.target, Interpolation::cubic, linear.times, {}};
    cubic.values.resize(3 * keyframes * width);
    for (size_t keyframe = 0; keyframe < keyframes; ++keyframe)
        std::copy_n(&linear.values[keyframe * width], width, &cubic.values[(3 * keyframe + 1) * width]);

    std::array<std::vector<double>, 4> at; // four even samples give a cubic's slopes exactly
    for (size_t keyframe = 0; keyframe + 1 < keyframes; ++keyframe) {
        const double span = double(linear.times[keyframe + 1]) - linear.times[keyframe];
        float *out = &cubic.values[(3 * keyframe + 2) * width], *in = out + width;
        for (size_t i = 0; i < at.size(); ++i) sample(curve, linear.times[keyframe] + span * double(i) / 3, at[i]);
        for (size_t i = 0; i < width; ++i) {
            out[i] = float((-11 * at[0][i] + 18 * at[1][i] - 9 * at[2][i] + 2 * at[3][i]) / (2 * span));
            in[i] = float((11 * at[3][i] - 18 * at[2][i] + 9 * at[1][i] - 2 * at[0][i]) / (2 * span));
        }
        for (const auto [i, unused] : driven)
            out[i] = in[i] =
                float((linear.values[(keyframe + 1) * width + i] - linear.values[keyframe * width + i]) / span);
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

} // namespace

std::vector<float> following_times(const Clip& clip, std::span<const uint32_t> nodes, double fps,
                                   FollowedKeyframes followed) {
    const size_t frames = frame_count(clip, fps);
    std::vector<float> times;
    for (const Channel& channel : clip.channels) {
        const bool drives = channel.property == Property::rotation && std::ranges::count(nodes, channel.target) > 0;
        if (!drives && channel.property != Property::amounts) continue;
        if (drives && followed == FollowedKeyframes::denser_than_frames && channel.times.size() <= frames &&
            channel.interpolation != Interpolation::step) {
            times.push_back(float(clip.duration()));
            continue;
        }
        const size_t width = channel.width();
        for (size_t keyframe = 0; keyframe < channel.times.size(); ++keyframe) {
            times.push_back(channel.times[keyframe]);
            const float* value = &channel.values[keyframe * width];
            if (keyframe > 0 && channel.interpolation == Interpolation::step &&
                !std::equal(value - width, value, value))
                times.push_back(std::nextafter(channel.times[keyframe], -1.0F));
        }
    }
    std::ranges::sort(times);
    times.erase(std::unique(times.begin(), times.end()), times.end());

    std::vector<float> all = times;
    for (size_t frame = 0; frame < frames; ++frame) {
        const double seconds = std::min(double(frame) / fps, clip.duration());
        const auto near = std::ranges::lower_bound(times, float(seconds - same_moment));
        if (near == times.end() || *near > seconds + same_moment) all.push_back(float(seconds));
    }
    std::ranges::sort(all);
    return all;
}

void extend_amounts(Channel& amounts, const Mesh& mesh) {
    const size_t width = amounts.width();
    std::vector<float> values;
    for (size_t row = 0; row < amounts.values.size() / width; ++row) {
        const bool tangent = amounts.interpolation == Interpolation::cubic && row % 3 != 1;
        for (size_t i = 0; i < mesh.shapes.size(); ++i)
            values.push_back(i < width ? amounts.values[row * width + i] : tangent ? 0 : mesh.shapes[i].amount);
    }
    amounts.values = std::move(values);
}

void key_amounts(Model& corrected, double fps, FollowedKeyframes followed, Threads& threads, const Progress& progress) {
    const DriverTable& table = corrected.drivers.value();
    if (table.shape_keys.empty()) return;
    const std::vector<uint32_t> nodes = table.nodes_in(corrected, "the character");
    const std::vector<std::vector<DrivenShape>> driven = driven_shapes(corrected, table);
    for (Clip& clip : corrected.clips) {
        progress.report(double(&clip - corrected.clips.data()) / double(corrected.clips.size()));
        const std::vector<float> times = following_times(clip, nodes, fps, followed);
        std::vector<Channel> channels;
        for (uint32_t mesh = 0; mesh < driven.size(); ++mesh)
            if (!driven[mesh].empty())
                channels.push_back({Property::amounts, mesh, Interpolation::linear, times,
                                    std::vector<float>(times.size() * corrected.meshes[mesh].shapes.size())});

        threads.each(times.size(), keyframes_per_task, [&](size_t keyframe) {
            ModelPose pose = pose_at(corrected, &clip, times[keyframe]);
            const std::vector<float> amounts = table.amounts(nodes, pose);
            for (Channel& channel : channels) {
                std::vector<double>& row = pose.amounts[channel.target];
                for (const auto [shape, shape_key] : driven[channel.target]) row[shape] = amounts[shape_key];
                std::ranges::transform(row, &channel.values[keyframe * row.size()], [](double x) { return float(x); });
            }
        });
        for (Channel& channel : channels) {
            const std::span<const DrivenShape> shapes = driven[channel.target];
            set_amounts(clip, std::move(channel), shapes);
        }
    }
}

} // namespace bw
