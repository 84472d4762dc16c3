#include "input.hpp"

#include <algorithm>

#include "bake_inputs.hpp"
#include "io/driver_table.hpp"
#include "io/merge_parts.hpp"
#include "io/meshes/sequence.hpp"
#include "unit_notes.hpp"

namespace bw::cli {
namespace {

using io::call;
using io::in_file;

std::vector<Vec3f> read_first_frame(const io::Source& source, const io::SourceOptions& options) {
    std::vector<Vec3f> frame(source.vertices);
    source.clips.front().read(options.first_frame, frame);
    return frame;
}

/// Whether a file's seam copies must be joined to give the source's vertices. A glTF source is split at them too.
bool needs_welding(const std::string& file, const io::Source& source, const Arguments& arguments) {
    return !io::is_gltf(arguments.reading.mesh.empty() ? source.file : arguments.reading.mesh) ||
           io::needs_blender(file);
}

/// Opens a file that has the source's mesh. One that was written with --merge has the vertices sorted by material,
/// and welding puts them back in the source's order.
io::Character open_with_source_mesh(const std::string& file, const io::Source& source, const Arguments& arguments,
                                    io::CharacterOptions how) {
    how.welded = needs_welding(file, source, arguments);
    io::Character character = io::open_character(file, arguments.reading, how);
    if (how.welded || source.parts.size() < 2 || !meshes_named(character.model.get(), source.parts).empty())
        return character;
    io::SourceOptions again = arguments.reading;
    again.note = [](const std::string&) {};
    how.welded = true;
    return io::open_character(file, again, how);
}

bool fits_driver(const Arguments& arguments) {
    return !arguments.bake.rig.empty() && arguments.options.structs().keys->other_clips != BW_OTHER_CLIPS_REST;
}

io::Character open_rig_or_warm_start(const io::Source& source, const Arguments& arguments) {
    const std::string& file = arguments.character_file();
    if (file.empty()) return {};
    io::Character character = arguments.bake.rig.empty()
                                  ? open_with_source_mesh(file, source, arguments, {.needs_mesh = false})
                                  : io::open_character(file, arguments.reading);
    io::load_any_drivers(character, arguments.driver_table, arguments.reading);
    return character;
}

} // namespace

io::Character open_input_character(const Arguments& arguments) {
    io::Character character = io::open_character(arguments.sources.front(), arguments.reading);
    if (arguments.command != Command::list_joints)
        io::load_any_drivers(character, arguments.driver_table, arguments.reading);
    note_unlikely_size(character, arguments.reading);
    return character;
}

Input::Input(const Arguments& arguments) {
    io::SourceOptions reading = arguments.reading;
    if (arguments.command == Command::measure) reading.measured = arguments.result;
    if (!arguments.bake.rig.empty()) reading.clips.clear(); // they are the rig's
    std::vector<io::Source> sources = io::open_sources(arguments.sources, reading);
    const io::Source& first = sources.front();
    problem_ = problem_of(first);
    character_ = open_rig_or_warm_start(first, arguments);
    size_t all_clips = 0;
    for (const io::Source& source : sources) all_clips += source.clips.size();
    for (const io::Source& source : sources) {
        in_file(source.file, [&] {
            require_same_mesh(source, first);
            require(source.names_its_clips || reading.clips.empty() || reading.clips.size() == sources.size(),
                    "a cache is one clip, so --clips takes one name for each source");
            add_clips(source, all_clips, arguments);
        });
    }
    const std::vector<const char*> shapes = io::c_strings(first.shapes);
    if (reading.shapes)
        in_file(first.file, [&] { call(bw_problem_set_shapes, problem_.get(), shapes.data(), shapes.size()); });
    const std::vector<Vec3f> frame = read_first_frame(first, reading);
    // `--units` would not help a source that is in the rig's unit.
    if (!fits_driver(arguments) || !note_rig_not_in_metres(character_, reading))
        note_unlikely_size(frame, 1, first.file, reading);
    if (const std::string& file = arguments.bake.rest_mesh; !file.empty()) {
        const io::Source rest = io::open_mesh(file, reading);
        in_file(file, [&] { set_rest(problem_.get(), rest); });
        note_other_unit(rest.rest, frame, file, reading);
    }
    source_ = std::move(sources.front());
    if (arguments.bake.merge) io::merge_parts(source_);

    if (!arguments.bake.rig.empty())
        in_file(arguments.bake.rig, [&] { set_rig(problem_.get(), character_, all_clips, arguments); });
    else if (character_.model)
        in_file(arguments.bake.warm_start, [&] { set_warm_start(problem_.get(), character_, source_, arguments); });
    set_pins_and_importance(problem_.get(), source_.vertices, arguments);
    target_meshes_ = add_target_meshes(problem_.get(), arguments);
}

io::Character Input::open_result(const Arguments& arguments) const {
    // A lone mesh is found by its size, since a rig may have its name.
    const bool by_name = parts().size() > 1 || !arguments.reading.objects.empty();
    return open_with_source_mesh(arguments.result, source_, arguments,
                                 {.parts = by_name ? parts() : std::span<const io::Part>()});
}

// A clip with no name goes with the clip in the same place: in the rig, the warm start, or the result to measure.
std::string Input::clip_name(const io::Source& source, const std::string& own, size_t all_clips,
                             const Arguments& arguments) const {
    const std::vector<std::string>& asked = arguments.reading.clips;
    const bool on_rig = !arguments.bake.rig.empty(), names_itself = source.names_its_clips && !on_rig;
    if (!names_itself && clips_.size() < asked.size()) return asked[clips_.size()];
    if (on_rig || (!names_itself && arguments.command == Command::measure)) return "";
    if (!character_.model || arguments.bake.keep == BW_KEEP_WEIGHTS) return own;
    const std::vector<std::string> given = io::clip_names(character_.model.get());
    return given.size() == all_clips && std::ranges::count(given, own) == 0 ? "" : own;
}

void Input::add_clips(const io::Source& source, size_t all_clips, const Arguments& arguments) {
    require(!source.clips.empty(), "it has no animation",
            io::is_mesh_file(source.file)
                ? "; for a sequence, name its folder or a pattern"
                : "; for shape keys, add --shapes; if its motion is in a cache, bake that, with this as --mesh");
    for (io::ClipReader reader : source.clips) {
        reader.name = clip_name(source, reader.name, all_clips, arguments);
        clips_.add(problem_.get(), source, reader, arguments.reading.first_frame);
    }
}

} // namespace bw::cli
