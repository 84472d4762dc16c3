#include "correct_inputs.hpp"

#include <algorithm>
#include <utility>

#include "flag_names.hpp"
#include "io/vertex_lists.hpp"

namespace bw::cli {
namespace {

size_t vertex_count(const bw_model* model) {
    size_t vertices = 0;
    for (size_t mesh = 0; mesh < io::get<bw_model_counts>(bw_model_get_counts, model).meshes; ++mesh)
        vertices += io::get<bw_mesh>(bw_model_get_mesh, model, mesh).vertex_count;
    return vertices;
}

/// A sculpt may be a mesh that does not move. That is its one frame, and no rest pose.
io::Source open_target(const std::string& file, const io::SourceOptions& reading, bool sculpted) {
    io::Source source = io::open_source(file, reading);
    if (!source.clips.empty()) return source;
    io::in_file(file, [&] { require(sculpted, "it has no animation; for a sculpted pose, use --sculpt"); });
    const auto read = [mesh = std::exchange(source.rest, {})](size_t, std::span<Vec3f> positions) {
        std::ranges::copy(mesh, positions.begin());
    };
    source.rest_normals.clear();
    source.names_its_clips = false;
    source.clips.push_back(
        {std::filesystem::path(file).stem().string(), reading.fps.value_or(io::default_fps), 1, read});
    return source;
}

/// Vertices are matched best in the rest pose. A mesh that is in another pose does no harm, since it matches nothing.
void take_rest_from_mesh(io::Source& target, const io::SourceOptions& reading) {
    io::Source mesh = io::open_mesh(reading.mesh, reading);
    if (mesh.vertices != target.vertices) return;
    target.rest = std::move(mesh.rest);
    target.rest_normals.clear();
}

std::vector<std::string> clip_names(std::span<const io::Source> targets) {
    std::vector<std::string> names;
    for (const io::Source& target : targets)
        for (const io::ClipReader& clip : target.clips) names.push_back(clip.name);
    return names;
}

bool is_among(const std::string& name, std::span<const std::string> names) {
    return std::ranges::count(names, name) > 0;
}

/// Files that name their clips, as glTF does, may have more than --clips asks for. If they have all of those, drops the
/// others.
bool keep_named_clips(std::span<io::Source> targets, std::span<const std::string> asked) {
    const std::vector<std::string> own = clip_names(targets);
    if (asked.empty() || !std::ranges::all_of(targets, &io::Source::names_its_clips) ||
        !std::ranges::all_of(asked, [&](const std::string& name) { return is_among(name, own); }))
        return false;
    for (io::Source& target : targets)
        std::erase_if(target.clips, [&](const io::ClipReader& clip) { return !is_among(clip.name, asked); });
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

CorrectInputs::CorrectInputs(const io::Character& character, const Arguments& arguments) : arguments_(arguments) {
    if (const std::string& file = arguments.correct.skipped_vertices; !file.empty())
        skipped_ = io::in_file(file, [&] { return io::read_vertex_list(file, vertex_count(character.model.get())); });
    if (!arguments.correct.targets.empty()) read_targets(character);
}

void CorrectInputs::read_targets(const io::Character& character) {
    const bw_correct_options& given = *arguments_.options.structs().correct;
    const std::vector<std::string> asked(given.clips, given.clips + given.clip_count);
    const std::vector<std::string>& files = arguments_.correct.targets;
    io::SourceOptions reading = arguments_.reading;
    reading.mesh = arguments_.correct.mesh;
    reading.objects = arguments_.correct.objects;
    reading.first_frame = arguments_.correct.first_frame;
    reading.z_up = arguments_.correct.z_up;
    if (arguments_.options.was_set("fps")) reading.fps = given.fps;
    if (arguments_.correct.metres_per_unit) reading.metres_per_unit = arguments_.correct.metres_per_unit;

    std::vector<io::Source> targets;
    targets.reserve(files.size());
    for (const std::string& file : files)
        targets.push_back(open_target(file, reading, given.target_kind == BW_TARGET_KIND_SCULPTS));
    const bool by_name = keep_named_clips(targets, asked);
    std::vector<std::string> names = clip_names(targets);
    if (!by_name)
        io::in_file(character.file.string(),
                    [&] { names = clips_for(names, asked, io::clip_names(character.model.get())); });

    if (!reading.mesh.empty()) take_rest_from_mesh(targets.front(), reading);

    const auto scale = float(1 / character.metres_per_unit); // sources are in metres, but a character keeps its unit
    target_ = problem_of(targets.front(), scale);
    for (const io::Source& target : targets) {
        io::in_file(target.file, [&] {
            require_same_mesh(target, targets.front());
            for (io::ClipReader reader : target.clips) {
                reader.name = names[clips_.size()];
                clips_.add(target_.get(), target, reader, reading.first_frame, scale);
            }
        });
    }
}

void CorrectInputs::run(const std::function<void()>& job) const {
    try {
        clips_.run(job);
    } catch (const io::BadInput& error) {
        auto message = io::sized<bw_message>();
        if (!error.library_error || bw_error_get_message(error.library_error.get(), &message) == 0) throw;
        const std::string_view code = message.code;
        require(code != "target_does_not_match", with_flags(error),
                " (--clips, --clip-start, --target-units, --up). If it is, give its mesh in the rest pose with --mesh");
        require(code != "target_of_another_clip" && code != "target_not_in_clip", with_flags(error),
                "; name each target's clip with --clips");
        throw;
    }
}

bw_correct_options CorrectInputs::options() const {
    bw_correct_options options = *arguments_.options.structs().correct;
    options.skip_vertices = skipped_.data();
    options.skip_vertex_count = skipped_.size();
    options.target = target_.get();
    if (target_) options.clip_count = 0; // its own clips have those names
    return options;
}

} // namespace bw::cli
