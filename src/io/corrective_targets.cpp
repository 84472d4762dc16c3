#include "io/corrective_targets.hpp"

#include <algorithm>
#include <utility>

namespace bw::io {
namespace {

/// A sculpt may be a mesh that does not move. That is its one frame, and no rest pose.
Source open_target(const std::string& file, const SourceOptions& reading, bool sculpted) {
    Source source = open_source(file, reading);
    if (!source.clips.empty()) return source;
    in_file(file, [&] { require(sculpted, "it has no animation; for a sculpted pose, use --sculpt"); });
    const auto read = [mesh = std::exchange(source.rest, {})](size_t, std::span<Vec3f> positions) {
        std::ranges::copy(mesh, positions.begin());
    };
    source.rest_normals.clear();
    source.names_its_clips = false;
    source.clips.push_back({std::filesystem::path(file).stem().string(), reading.fps.value_or(default_fps), 1, read});
    return source;
}

/// Vertices are matched best in the rest pose. A mesh that is in another pose does no harm, since it matches nothing.
void take_rest_from_mesh(Source& target, const SourceOptions& reading) {
    Source mesh = open_mesh(reading.mesh, reading);
    if (mesh.vertices != target.vertices) return;
    target.rest = std::move(mesh.rest);
    target.rest_normals.clear();
}

std::vector<std::string> clip_names_in(std::span<const Source> targets) {
    std::vector<std::string> names;
    for (const Source& target : targets)
        for (const ClipReader& clip : target.clips) names.push_back(clip.name);
    return names;
}

bool is_among(const std::string& name, std::span<const std::string> names) {
    return std::ranges::count(names, name) > 0;
}

/// Files that name their clips, as glTF does, may have more than --clips asks for. If they have all of those, drops the
/// others.
bool keep_named_clips(std::span<Source> targets, std::span<const std::string> asked) {
    const std::vector<std::string> own = clip_names_in(targets);
    if (asked.empty() || !std::ranges::all_of(targets, &Source::names_its_clips) ||
        !std::ranges::all_of(asked, [&](const std::string& name) { return is_among(name, own); }))
        return false;
    for (Source& target : targets)
        std::erase_if(target.clips, [&](const ClipReader& clip) { return !is_among(clip.name, asked); });
    return true;
}

/// The character's clip for each of the targets': those of --clips, or else those of the same names, or else, as with
/// `bake --rig`, all of them in their order. An empty name stands for the clip in the same place.
std::vector<std::string> clips_for(std::vector<std::string> own, std::span<const std::string> asked,
                                   std::span<const std::string> all) {
    require(!all.empty(), "it has no clips, and a target needs one that has its poses");
    if (asked.empty() && std::ranges::all_of(own, [&](const std::string& name) { return is_among(name, all); }))
        return own;
    if (asked.empty() && own.size() == all.size()) return std::vector<std::string>(own.size());
    require(asked.size() == own.size(), "name one of its clips with --clips for each target (", listed(own),
            "); it has ", listed(all));
    for (const std::string& name : asked)
        require(std::ranges::count(asked, name) == 1, "--clips names \"", name,
                "\" twice; each target needs a clip of its own");
    return {asked.begin(), asked.end()};
}

} // namespace

std::unique_ptr<FileProblem> open_corrective_targets(std::span<const std::string> files, const Character& character,
                                                     SourceOptions reading, bool sculpts) {
    const std::vector<std::string> asked = std::exchange(reading.clips, {});
    std::vector<Source> targets;
    targets.reserve(files.size());
    for (const std::string& file : files) targets.push_back(open_target(file, reading, sculpts));
    if (!keep_named_clips(targets, asked)) {
        const std::vector<std::string> names =
            in_file(character.file.empty() ? "the character" : character.file.string(),
                    [&] { return clips_for(clip_names_in(targets), asked, clip_names(character.model.get())); });
        size_t next = 0;
        for (Source& target : targets)
            for (ClipReader& clip : target.clips) clip.name = names[next++];
    }
    if (!reading.mesh.empty()) take_rest_from_mesh(targets.front(), reading);

    const auto scale = float(1 / character.metres_per_unit); // sources are in metres, but a character keeps its unit
    return std::make_unique<FileProblem>(std::move(targets), reading, scale);
}

} // namespace bw::io
