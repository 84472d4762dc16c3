#include "io/gltf/source.hpp"

#include <algorithm>
#include <map>

#include "io/gltf/reader.hpp"
#include "io/parts.hpp"

namespace bw::io {
namespace {

/// Each primitive counts as a material of its own, so that the result's vertices come in the same order.
void add_materials(const GltfModel& gltf, std::span<const MaterialRun> runs, Part& part) {
    if (std::ranges::all_of(runs, [](const MaterialRun& run) { return run.material < 0; })) return;
    for (const MaterialRun& run : runs) {
        part.face_materials.insert(part.face_materials.end(), run.faces, uint32_t(part.materials.size()));
        part.materials.push_back(run.material < 0 ? Material() : Material{"", gltf.file, size_t(run.material)});
    }
}

void add_parts(const GltfModel& gltf, Source& source) {
    const bw_model* model = gltf.model.get();
    std::vector<Affine<double>> world(get<bw_model_counts>(bw_model_get_counts, model).nodes);
    call(bw_model_pose, model, BW_NO_CLIP, 0, nullptr, &world[0].linear.x.x);

    for (size_t index = 0; index < gltf.meshes.size(); ++index) {
        const auto mesh = get<bw_mesh>(bw_model_get_mesh, model, index);
        // Under a node that mirrors, glTF turns the faces over. The result has no such node.
        const bool mirrored = mesh.joint_count == 1 && determinant(world[mesh.joints[0]].linear) < 0;
        Part part{mesh.name, mesh.vertex_count, mesh.faces->count, gltf.meshes[index].attributes};
        for (size_t corner = 0; corner < mesh.faces->corner_count; ++corner) {
            const size_t vertex = mesh.faces->corners[mirrored ? corner + 2 - corner % 3 * 2 : corner];
            source.faces.items.push_back(uint32_t(source.vertices + vertex));
            if (corner % 3 == 2) source.faces.close_list();
        }
        add_materials(gltf, gltf.meshes[index].materials, part);
        source.parts.push_back(std::move(part));
        source.vertices += mesh.vertex_count;
    }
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

std::vector<ClipReader> all_clips(const std::shared_ptr<const bw_model>& model, double fps) {
    std::vector<ClipReader> clips;
    for (size_t index = 0; index < get<bw_model_counts>(bw_model_get_counts, model.get()).clips; ++index) {
        const auto clip = get<bw_clip>(bw_model_get_clip, model.get(), index);
        const auto frames = size_t(std::clamp(clip.duration * fps + 1e-3, 0.0, 1e15)) + 1; // times are rounded
        clips.push_back({clip.name, fps, frames, [=](size_t frame, std::span<Vec3f> positions) {
                             call(bw_model_play, model.get(), int64_t(index), double(frame) / fps, &positions[0].x,
                                  nullptr);
                         }});
    }
    return clips;
}

/// Blender exports a shot with its frames' own times, so one from frame 1001 on stands still for 40 seconds.
void note_late_first_keyframe(const bw_model* model, size_t clip, double fps, const SourceOptions& options) {
    const auto whole = get<bw_clip>(bw_model_get_clip, model, clip);
    double first = whole.duration;
    for (size_t index = 0; index < whole.channel_count; ++index)
        if (const auto channel = get<bw_channel>(bw_model_get_channel, model, clip, index); channel.key_count > 1)
            first = std::min<double>(first, channel.times[0]);
    if (first > 1 && first < whole.duration && options.first_frame == 0 && is_selected(whole.name, options.clips))
        options.note(text("The clip \"", whole.name, "\" stands still until its first key; --frames ",
                          std::llround(std::min(first * fps, 1e15)), ": starts there."));
}

} // namespace

Source open_gltf(const std::filesystem::path& file, const SourceOptions& options) {
    GltfModel gltf = read_gltf_model({file}, options.outside_files);
    if (!gltf.ignored_features.empty())
        options.note(text(file.string(), " has what is ignored here (", listed(gltf.ignored_features),
                          "): each node's mesh is taken once, as plain glTF moves it, unless --object picks some."));
    Source source;
    add_parts(gltf, source);
    source.rest.resize(source.vertices);
    source.rest_normals.resize(source.vertices);
    if (options.shapes) {
        const auto clip = int64_t(get<bw_model_counts>(bw_model_get_counts, gltf.model.get()).clips);
        source.shapes = add_clip_of_shapes(gltf.model.get(), source, options);
        call(bw_model_play, gltf.model.get(), clip, 0, &source.rest[0].x, &source.rest_normals[0].x);
        source.clips = {all_clips(gltf.model, 1).back()};
        source.clips[0].name = file.stem().string();
        return source;
    }
    source.names_its_clips = true;
    call(bw_model_play, gltf.model.get(), BW_NO_CLIP, 0, &source.rest[0].x, &source.rest_normals[0].x);

    const double fps = options.fps.value_or(default_fps);
    for (size_t clip = 0; clip < get<bw_model_counts>(bw_model_get_counts, gltf.model.get()).clips; ++clip)
        note_late_first_keyframe(gltf.model.get(), clip, fps, options);
    const std::vector<ClipReader> clips = all_clips(gltf.model, fps);
    if (options.clips.empty()) source.clips = clips;
    for (const std::string& name : options.clips) {
        const auto found = std::ranges::find(clips, name, &ClipReader::name);
        require(found != clips.end(), "there is no clip \"", name, "\"; it has ", listed(clips, &ClipReader::name));
        source.clips.push_back(*found);
    }
    return source;
}

} // namespace bw::io
