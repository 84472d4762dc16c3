#include "source_flags.hpp"

#include <charconv>
#include <string_view>

namespace bw::cli {
namespace {

/// Either end may be left out.
void set_frames(io::SourceOptions& reading, std::string_view word) {
    const size_t colon = word.find(':');
    const auto frame = [&](std::string_view digits) -> std::optional<size_t> {
        size_t value = 0;
        const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
        require(colon != std::string_view::npos &&
                    (digits.empty() || (error == std::errc() && end == digits.data() + digits.size())),
                "--frames is \"", word, "\"; it must be FIRST:LAST, counted from 0, such as 10:59");
        return digits.empty() ? std::nullopt : std::optional(value);
    };
    reading.first_frame = frame(word.substr(0, colon)).value_or(0);
    reading.last_frame = frame(word.substr(colon + 1));
    require(reading.first_frame <= reading.last_frame.value_or(SIZE_MAX), "--frames is ", word,
            ", which ends before it starts");
}

} // namespace

CLI::Option* add_unit_flag(CLI::App& app, const std::string& flag, std::optional<double>& metres_per_unit,
                           const std::string& help) {
    return add_choice<std::optional<double>>(app, flag, metres_per_unit,
                                             {{"m", 1}, {"cm", 0.01}, {"mm", 0.001}, {"in", 0.0254}}, help);
}

void add_units(CLI::App& app, Arguments& arguments, const std::string& help) {
    add_unit_flag(app, "--units", arguments.reading.metres_per_unit, help);
}

void add_file_flags(CLI::App& app, Arguments& arguments) {
    app.add_flag("--force", arguments.force, "Replace outputs that exist");
    app.add_flag("--outside-files", arguments.reading.outside_files, "Let an input refer to files outside its folder");
    app.add_option("--blender", arguments.reading.blender,
                   "Blender, or a Python with bpy, for FBX, USD, Alembic and .blend [one on the PATH]")
        ->type_name("PROGRAM");
}

CLI::Option* add_mesh_flag(CLI::App& app, std::string& file) {
    return app.add_option("--mesh", file, "The mesh that has the faces for a cache of points")->type_name("FILE");
}

CLI::Option* add_object_flag(CLI::App& app, std::vector<std::string>& patterns) {
    return app.add_option("--object", patterns, "Take only meshes of this name, with * and ?; may be repeated [all]")
        ->allow_extra_args(false)
        ->type_name("NAME");
}

CLI::Option* add_clip_start_flag(CLI::App& app, size_t& first_frame) {
    const auto set = [&](int64_t frame) {
        require(frame >= 0, "--clip-start is ", frame, "; frames count from 0");
        first_frame = size_t(frame);
    };
    return add_integer(app, "--clip-start", set, "Skip a run-up: the source's frame where the clip begins [0]");
}

CLI::Option* add_up_flag(CLI::App& app, bool& z_up, const std::string& help) {
    return add_choice(app, "--up", z_up, {{"y", false}, {"z", true}}, help);
}

void add_source_flags(CLI::App& app, Arguments& arguments) {
    io::SourceOptions& reading = arguments.reading;
    app.option_defaults()->group("Source");
    add_names(app, "--clips", reading.clips, "The clips to use [all]; with --rig, the rig's clip for each source");
    add_mesh_flag(app, reading.mesh);
    add_object_flag(app, reading.objects);
    add_clip_start_flag(app, reading.first_frame);
    app.add_option_function<std::string>(
           "--frames", [&](const std::string& word) { set_frames(reading, word); },
           "The first and the last frame to take, counted from 0 [all]")
        ->excludes("--clip-start")
        ->type_name("A:B");
    app.add_flag("--shapes", reading.shapes, "Take the neutral mesh and each shape key, in place of the animation")
        ->excludes("--frames");
    add_units(app, arguments, "The source's unit; results are in metres [the file's own, or m]");
    add_up_flag(app, reading.z_up, "The source's up axis; results have Y up [y]");
    app.add_option_function<double>(
           "--fps", [&](double fps) { reading.fps = fps; },
           "A cache's frame rate [the file's own], or the rate to play glTF at [each clip's own]")
        ->type_name("N");
}

} // namespace bw::cli
