#include "source_flags.hpp"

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

void add_fps(CLI::App& app, Arguments& arguments, const std::string& help) {
    app.add_option_function<double>(
           "--fps", [&](double fps) { arguments.reading.fps = fps; }, help)
        ->type_name("N");
}

void add_units(CLI::App& app, Arguments& arguments, const std::string& help) {
    add_choice<std::optional<double>>(app, "--units", arguments.reading.metres_per_unit,
                                      {{"m", 1}, {"cm", 0.01}, {"mm", 0.001}, {"in", 0.0254}}, help);
}

void add_file_flags(CLI::App& app, Arguments& arguments) {
    app.add_flag("--force", arguments.force, "Replace outputs that exist");
    app.add_flag("--outside-files", arguments.reading.outside_files, "Let a file refer to others outside its folder");
    app.add_option("--blender", arguments.reading.blender, "Blender, or a Python with bpy [one on the PATH]")
        ->type_name("PROGRAM");
}

void add_reading(CLI::App& app, Arguments& arguments) {
    io::SourceOptions& reading = arguments.reading;
    app.option_defaults()->group("Source");
    add_names(app, "--clips", reading.clips, "The clips to use [all]; with --rig, the rig's clip for each source");
    app.add_option("--mesh", reading.mesh, "The mesh that the source's vertices belong to")->type_name("BASE");
    app.add_option("--object", reading.objects, "A mesh to take, with * and ?; repeat it for more [all]")
        ->allow_extra_args(false)
        ->type_name("NAME");
    add_count(app, "--clip-start", reading.first_frame, "The source's frame at the clip's time zero [0]", 0);
    app.add_option_function<std::string>(
           "--frames", [&](const std::string& word) { set_frames(reading, word); },
           "The first and the last to take, counted from 0 [all]")
        ->excludes("--clip-start")
        ->type_name("A:B");
    app.add_flag("--shapes", reading.shapes, "Take the neutral and each shape key, in place of the motion")
        ->excludes("--frames", "--clip-start");
    add_units(app, arguments, "The source's unit; results are in metres [its own, or m]");
    add_choice(app, "--up", reading.z_up, {{"y", false}, {"z", true}}, "The source's up axis; results have Y up [y]");
    add_fps(app, arguments, "A cache's frame rate [its own], or the rate to play glTF at [30]");
}

} // namespace bw::cli
