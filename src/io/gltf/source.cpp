#include "io/gltf/source.hpp"

#include <algorithm>
#include <map>

#include "core/faces.hpp"
#include "io/gltf/between_frames.hpp"
#include "io/gltf/clip_rate.hpp"
#include "io/gltf/material_library.hpp"
#include "io/gltf/mesh_part.hpp"
#include "io/parts.hpp"

namespace bw::io {
namespace {

void add_parts(const GltfModel& gltf, bool for_shapes, Source& source) {
    const std::shared_ptr<const MaterialLibrary> materials = materials_of(*gltf.file);
    const bw_model* model = gltf.model.get();
    std::vector<Affine<double>> world(get<bw_model_counts>(bw_model_get_counts, model).nodes);
    call(bw_model_pose, model, BW_NO_CLIP, 0, nullptr, &world[0].linear.x.x);

    for (size_t index = 0; index < gltf.meshes.size(); ++index) {
        const auto mesh = get<bw_mesh>(bw_model_get_mesh, model, index);
        std::vector<uint32_t> corners(mesh.faces->corners, mesh.faces->corners + mesh.faces->corner_count);
        // Under a node that mirrors, glTF turns the faces over. The result has no such node.
        const bool mirrored = mesh.joint_count == 1 && determinant(world[mesh.joints[0]].linear) < 0;
        for (size_t first = 0; first < corners.size(); first += 3) {
            if (mirrored) std::swap(corners[first], corners[first + 2]);
            for (const uint32_t vertex : std::span(corners).subspan(first, 3))
                source.faces.items.push_back(uint32_t(source.vertices + vertex));
            source.faces.close_list();
        }
        source.parts.push_back(part_of_mesh(gltf, index, corners, materials, for_shapes));
        source.vertices += mesh.vertex_count;
    }
}

/// A primitive with no normals gets those of its surface, which the report's figure for shading needs.
void play_rest_pose(const bw_model* model, int64_t clip, Source& source) {
    source.rest.resize(source.vertices);
    source.rest_normals.resize(source.vertices);
    call(bw_model_play, model, clip, 0, &source.rest[0].x, &source.rest_normals[0].x);
    std::vector<Vec3f> smooth(source.vertices);
    sum_normals(source.faces, source.rest.data(), smooth);
    for (size_t vertex = 0; vertex < source.vertices; ++vertex)
        if (const Vec3d sum = as<double>(smooth[vertex]);
            source.rest_normals[vertex] == Vec3f::zero() && length(sum) > 0 && std::isfinite(length(sum)))
            source.rest_normals[vertex] = as<float>(sum * (1 / length(sum)));
}

/// Adds a clip that has the neutral at second 0, and shape i at second i + 1. Shapes of one name are one.
std::vector<std::string> add_clip_of_shapes(bw_model* model, const Source& source, const SourceOptions& options) {
    std::vector<std::string> names;
    std::map<std::string, size_t> second_of_name;
    std::vector<std::vector<size_t>> seconds(source.parts.size()); // of each mesh's shapes
    for (size_t mesh = 0; mesh < seconds.size(); ++mesh) {
        if (!is_selected(source.parts[mesh].name, options.objects)) continue;
        for (size_t shape = 0; shape < get<bw_mesh>(bw_model_get_mesh, model, mesh).shape_count; ++shape) {
            const std::string own = get<bw_shape>(bw_model_get_shape, model, mesh, shape).name;
            const auto [found, added] =
                second_of_name.try_emplace(own.empty() ? name_of_shape(shape) : own, names.size() + 1);
            if (added) names.push_back(found->first);
            require(std::ranges::count(seconds[mesh], found->second) == 0, '"', source.parts[mesh].name,
                    "\" has two shapes named \"", found->first, '"');
            seconds[mesh].push_back(found->second);
        }
    }
    call(bw_model_add_clip, model, "");
    for (size_t mesh = 0; mesh < seconds.size(); ++mesh) {
        const size_t count = seconds[mesh].size();
        if (count == 0) continue;
        std::vector<float> times(names.size() + 1), amounts(times.size() * count);
        std::iota(times.begin(), times.end(), 0.0F);
        for (size_t shape = 0; shape < count; ++shape) amounts[seconds[mesh][shape] * count + shape] = 1;
        const bw_channel channel{sizeof channel, mesh,         BW_AMOUNTS,     BW_STEP,
                                 times.size(),   times.data(), amounts.size(), amounts.data()};
        call(bw_model_add_channel, model, &channel);
    }
    return names;
}

/// The times of the keyframes of the channels that have more than one.
std::vector<float> keyframe_times(const bw_model* model, size_t clip) {
    std::vector<float> times;
    std::span<const float> previous;
    for (const bw_channel& channel : channels_of(model, clip)) {
        const std::span own(channel.times, channel.key_count);
        if (own.size() < 2 || std::ranges::equal(own, previous)) continue;
        times.insert(times.end(), own.begin(), own.end());
        previous = own;
    }
    return times;
}

ClipReader played_clip(const std::shared_ptr<const bw_model>& model, size_t index, double fps) {
    const auto clip = get<bw_clip>(bw_model_get_clip, model.get(), index);
    const double steps = clip.duration * fps * (1 + 4e-7) + 1e-3; // times are rounded
    return {clip.name, fps, size_t(std::clamp(steps, 0.0, 1e15)) + 1, [=](size_t frame, std::span<Vec3f> positions) {
                call(bw_model_play, model.get(), int64_t(index), double(frame) / fps, &positions[0].x, nullptr);
            }};
}

/// Whether the result to measure still has the source's own keyframes, as one of `budget` or `correct` does. It is then
/// measured on the frames that those commands report on.
bool is_changed_character(const bw_model* source, const SourceOptions& options) {
    if (!is_gltf(options.measured) || clip_names(source).empty()) return false;
    const Character result =
        in_file(options.measured, [&] { return character_from_gltf(options.measured, options.outside_files, {}); });
    if (clip_names(result.model.get()).empty()) return false;
    const std::vector<bw_channel> ours = channels_of(source, 0), theirs = channels_of(result.model.get(), 0);
    return std::ranges::find_first_of(ours, theirs, [](const bw_channel& a, const bw_channel& b) {
               return a.key_count > 1 && same_channel(a, b);
           }) != ours.end();
}

ClipReader clip_as_source(const std::shared_ptr<const bw_model>& model, size_t index, bool at_own_rate,
                          const SourceOptions& options) {
    const double duration = get<bw_clip>(bw_model_get_clip, model.get(), index).duration;
    const std::vector<float> times = keyframe_times(model.get(), index);
    const double rate = at_own_rate ? rate_of_keyframes(times, duration) : default_fps;
    ClipReader clip = played_clip(model, index, options.fps.value_or(rate));

    // Blender exports a shot with its frames' own times, so one from frame 1001 on stands still for 40 seconds.
    if (const double first = times.empty() ? 0 : std::ranges::min(times); first > 1 && options.first_frame == 0)
        options.note(text("The clip \"", clip.name, "\" stands still until its first key; --frames ",
                          std::llround(std::min(first * clip.fps, 1e15)), ": starts there."));
    constexpr double unnoticed = 0.05; // of a frame
    if (options.fps && !options.last_frame && duration * clip.fps - double(clip.frames - 1) > unnoticed)
        options.note(text("The clip \"", clip.name, "\" lasts ", duration, " s, and loses its end after ",
                          double(clip.frames - 1) / clip.fps,
                          " s, which is its last whole frame. Without --fps it is played whole."));
    return clip;
}

} // namespace

Source open_gltf(const std::filesystem::path& file, const SourceOptions& options) {
    const GltfModel gltf = read_gltf_model(load_gltf(file, options.outside_files));
    for (const std::string& note : gltf.notes) options.note(note);
    if (!gltf.ignored_features.empty())
        options.note(text(file.string(), " has what is ignored here (", listed(gltf.ignored_features),
                          "): each node's mesh is taken once, as plain glTF moves it, unless --object picks some."));
    Source source;
    add_parts(gltf, options.shapes, source);
    const std::vector<std::string> names = clip_names(gltf.model.get());
    if (options.shapes) {
        source.shapes = add_clip_of_shapes(gltf.model.get(), source, options);
        play_rest_pose(gltf.model.get(), int64_t(names.size()), source);
        source.clips = {played_clip(gltf.model, names.size(), 1)};
        source.clips[0].name = file.stem().string();
        return source;
    }
    source.names_its_clips = true;
    play_rest_pose(gltf.model.get(), BW_NO_CLIP, source);
    const bool at_own_rate = !is_changed_character(gltf.model.get(), options);
    std::vector<size_t> indices;
    for (const std::string& name : options.clips.empty() ? names : options.clips) {
        const auto index = size_t(std::ranges::find(names, name) - names.begin());
        require(index < names.size(), "there is no clip \"", name, "\"; it has ", listed(names));
        source.clips.push_back(clip_as_source(gltf.model, index, at_own_rate, options));
        indices.push_back(index);
    }
    if (options.measured.empty()) note_motion_between_frames(gltf.model.get(), indices, source, options);
    return source;
}

} // namespace bw::io
