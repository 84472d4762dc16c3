#include "skeleton/driven_garment.hpp"

#include "model/bone_channels.hpp"
#include "model/detail_keys.hpp"
#include "skeleton/keyframes.hpp"
#include "skeleton/loop.hpp"

namespace bw {
namespace {

std::vector<uint32_t> output_nodes(const Model& model, const GarmentDriver& garment) {
    return nodes_in(model, garment.outputs, "the character");
}

/// Flags the bones of this garment, and of the model's others.
std::vector<uint8_t> garment_nodes(const Model& model, const GarmentDriver& garment) {
    std::vector<uint8_t> flags = flags_for(output_nodes(model, garment), model.nodes.size());
    if (!model.drivers) return flags;
    for (const auto& other : model.drivers->garments)
        for (const uint32_t node : output_nodes(model, *other)) flags[node] = 1;
    return flags;
}

/// Every frame from `start`, and the clip's end in place of a frame that is just before it.
std::vector<double> frames_to_end(const Clip& clip, double start, double fps) {
    std::vector<double> times{start};
    for (size_t frame = 1, frames = frame_count(clip, fps); frame < frames; ++frame)
        if (const double time = start + double(frame) / fps; (clip.duration() - time) * fps >= 0.25)
            times.push_back(time);
    if (clip.duration() > start) times.push_back(clip.duration());
    return times;
}

/// `times` end where the loop begins again. If the clip ends before that, the last keyframe is then dropped.
void close_driven_loop(Clip& driven, std::span<const double> times, bool ends_early, double fps) {
    std::vector<Channel*> channels;
    for (Channel& channel : driven.channels) channels.push_back(&channel);
    if (times.size() >= least_loop_keyframes) {
        // The kink is closed late. Over the whole blend it would carry the bones apart, and stretch the cloth.
        constexpr double steps_for_kink = 3;
        const auto end = float(times.back());
        close_loop(channels, {end, usual_blend_seconds(times.back() - times.front()), fps, 0, 0, false});
        close_loop(channels, {end, steps_for_kink / fps, fps, 0});
    }
    for (Channel* channel : channels) {
        const size_t width = channel->width();
        if (times.size() < least_loop_keyframes)
            std::copy_n(channel->values.begin(), width, channel->values.end() - ptrdiff_t(width));
        channel->times.resize(channel->times.size() - size_t(ends_early));
        channel->values.resize(channel->times.size() * width);
    }
}

std::vector<Channel> driven_channels(const Model& model, const GarmentDriver& garment, const MotionBones& bones,
                                     const Clip& clip, double fps) {
    const std::vector<uint32_t> nodes = output_nodes(model, garment);
    const ClipMotion motion(model, clip, bones);
    const std::optional<ClipLoop>& loop = motion.loop();
    std::vector<double> times = frames_to_end(clip, loop ? loop->start : 0, fps);
    const bool ends_early = loop && loop->start + loop->period > times.back() + 1e-4;
    if (loop && ends_early) times.push_back(loop->start + loop->period);
    GarmentPlayer player(garment);
    std::vector<Trs> poses(nodes.size());
    std::vector<std::vector<Trs>> keyframes(nodes.size());
    std::vector<float> amounts;
    // Cloth is draped by its first step, but springs start from their rest pose and need a second to fall.
    int settling_steps = player.has_springs() ? BWR_SPRING_RATE : 0;
    motion.for_each_step(times, loop_run_up_seconds, [&](const MotionStep& step) {
        for (; settling_steps > 0; --settling_steps) player.step(step.inputs, 1 / double(BWR_SPRING_RATE), {});
        player.step(step.inputs, step.seconds, poses);
        if (!step.moment) return;
        for (size_t bone = 0; bone < nodes.size(); ++bone) keyframes[bone].push_back(poses[bone]);
        amounts.insert(amounts.end(), player.amounts().begin(), player.amounts().end());
    });

    Clip driven;
    const std::vector<float> stored_times(times.begin(), times.end());
    for (size_t bone = 0; bone < nodes.size(); ++bone)
        add_keyframes(driven, nodes[bone], stored_times, keyframes[bone],
                      {.rotation = true, .translation = !garment.is_connected(bone)});
    for (const KeyedMesh& keyed : meshes_with_keys(model, garment.detail_keys))
        driven.channels.push_back(detail_channel(model, clip, keyed, stored_times, amounts));
    if (loop) close_driven_loop(driven, times, ends_early, fps);
    return std::move(driven.channels);
}

} // namespace

std::vector<Channel> scales_at_rest(const Model& model, const GarmentDriver& garment) {
    std::vector<uint8_t> scaled(model.nodes.size());
    for (const Clip& clip : model.clips)
        for (const Channel& channel : clip.channels)
            if (channel.property == Property::scale) scaled[channel.target] = 1;
    std::vector<Channel> channels;
    for (const uint32_t node : output_nodes(model, garment)) {
        const auto [x, y, z] = as<float>(model.nodes[node].rest.scale);
        if (scaled[node] != 0) channels.push_back({Property::scale, node, Interpolation::linear, {0}, {x, y, z}});
    }
    return channels;
}

MotionBones motion_bones(const GarmentDriver& garment, const Model& model) {
    std::vector<uint32_t> inputs = nodes_in(model, garment.inputs, "the character");
    const Vec3d up = normalized(from_runtime(garment.settings.gravity)) * -1.0;
    LoopBones loop = loop_bones(model, inputs.front(), up, garment_nodes(model, garment));
    return {std::move(inputs), std::move(loop)};
}

void remove_garment_channels(const Model& model, const GarmentDriver& garment, Clip& clip) {
    remove_channels_of(clip, output_nodes(model, garment));
    const std::vector<KeyedMesh> meshes = meshes_with_keys(model, garment.detail_keys);
    std::erase_if(clip.channels, [&](const Channel& channel) { return has_amounts_of(channel, meshes); });
}

void key_garment(Model& model, const GarmentDriver& garment, std::span<const uint32_t> clips, double fps,
                 Threads& threads, const Progress& progress) {
    const std::vector<Channel> scales = scales_at_rest(model, garment);
    const MotionBones bones = motion_bones(garment, model);
    const size_t at_once = 4 * size_t(threads.count()); // between reports of progress
    for (size_t first = 0; first < clips.size(); first += at_once) {
        progress.report(double(first) / double(clips.size()));
        threads.each(std::min(at_once, clips.size() - first), 1, [&](size_t i) {
            Clip& clip = model.clips[clips[first + i]];
            std::vector<Channel> channels = driven_channels(model, garment, bones, clip, fps);
            remove_garment_channels(model, garment, clip);
            std::ranges::move(channels, std::back_inserter(clip.channels));
            std::ranges::copy(scales, std::back_inserter(clip.channels));
        });
    }
}

} // namespace bw
