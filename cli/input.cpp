#include "input.hpp"

#include <algorithm>

#include "bake_inputs.hpp"
#include "io/driver_table.hpp"
#include "io/source_mesh.hpp"
#include "io/unit_notes.hpp"

namespace bw::cli {
namespace {

using io::in_file;

io::Character open_with_source_mesh(const std::string& file, const io::Source& source, const Arguments& arguments) {
    return io::with_mesh_of(source, file, arguments.command == Command::measure, [&](const io::CharacterOptions& how) {
        return io::open_character(file, arguments.reading, how);
    });
}

bool fits_driver(const Arguments& arguments) {
    return !arguments.bake.rig.empty() && arguments.options.structs().keys->other_clips != BW_OTHER_CLIPS_REST;
}

io::Character open_rig_or_warm_start(const io::Source& source, const Arguments& arguments) {
    const std::string& file = arguments.character_file();
    if (file.empty()) return {};
    io::Character character = arguments.bake.rig.empty() ? open_with_source_mesh(file, source, arguments)
                                                         : io::open_character(file, arguments.reading);
    io::load_any_drivers(character, arguments.driver_table, arguments.reading);
    return character;
}

/// Gives the sources' clips their names in the problem, and returns how many there are. A clip with no name goes with
/// the clip in the same place: in the rig, the warm start, or the result to measure.
size_t name_clips(std::span<io::Source> sources, const io::Character& character, const Arguments& arguments) {
    size_t all_clips = 0, index = 0;
    for (const io::Source& source : sources) all_clips += source.clips.size();
    const std::vector<std::string>& asked = arguments.reading.clips;
    const bool on_rig = !arguments.bake.rig.empty();
    const auto name_of = [&](const std::string& own, bool names_itself) -> std::string {
        if (!names_itself && index < asked.size()) return asked[index];
        if (on_rig || (!names_itself && arguments.command == Command::measure)) return "";
        if (!character.model || arguments.bake.keep == BW_KEEP_WEIGHTS) return own;
        const std::vector<std::string> given = io::clip_names(character.model.get());
        return given.size() == all_clips && std::ranges::count(given, own) == 0 ? "" : own;
    };
    for (io::Source& source : sources) {
        for (io::ClipReader& clip : source.clips) {
            clip.name = name_of(clip.name, source.names_its_clips && !on_rig);
            ++index;
        }
    }
    return all_clips;
}

} // namespace

io::Character open_input_character(const Arguments& arguments) {
    io::Character character = io::open_character(arguments.sources.front(), arguments.reading);
    if (arguments.command != Command::list_joints)
        io::load_any_drivers(character, arguments.driver_table, arguments.reading);
    io::note_unlikely_size(character, arguments.reading);
    return character;
}

Input::Input(const Arguments& arguments) {
    io::SourceOptions reading = arguments.reading;
    if (arguments.command == Command::measure) reading.measured = arguments.result;
    if (!arguments.bake.rig.empty()) reading.clips.clear(); // they are the rig's
    std::vector<io::Source> sources = io::open_sources(arguments.sources, reading);
    io::require_clips(sources, reading);
    character_ = open_rig_or_warm_start(sources.front(), arguments);
    const size_t clips = name_clips(sources, character_, arguments);
    problem_ = std::make_unique<io::FileProblem>(std::move(sources), reading);
    const io::Source& source = problem_->source();

    // `--units` would not help a source that is in the rig's unit.
    if (!fits_driver(arguments) || !io::note_rig_not_in_metres(character_, reading))
        io::note_unlikely_size(problem_->first_frame(), 1, source.file, reading);
    if (!arguments.bake.rest_mesh.empty()) problem_->set_rest(arguments.bake.rest_mesh, reading);
    if (arguments.bake.merge) problem_->merge();

    if (!arguments.bake.rig.empty())
        in_file(arguments.bake.rig, [&] { set_rig(problem_->get(), character_, clips, arguments); });
    else if (character_.model)
        in_file(arguments.bake.warm_start, [&] { set_warm_start(problem_->get(), character_, source, arguments); });
    set_pins_and_importance(problem_->get(), source.vertices, arguments);
    target_meshes_ = add_target_meshes(problem_->get(), arguments);
    if (arguments.command == Command::bake && !io::needs_blender(arguments.result)) problem_->release_faces();
}

io::Character Input::baked(io::ModelHandle model) const {
    std::vector<const io::Source*> meshes(target_meshes_.size());
    std::ranges::transform(target_meshes_, meshes.begin(), [](const io::Source& mesh) { return &mesh; });
    return io::baked_character(character_, std::move(model), &problem_->source(), meshes);
}

io::Character Input::open_result(const Arguments& arguments) const {
    return open_with_source_mesh(arguments.result, problem_->source(), arguments);
}

} // namespace bw::cli
