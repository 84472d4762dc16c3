#include "source_flags.hpp"

namespace bw::cli {

void add_fps(CLI::App& app, Arguments& arguments, const std::string& help) {
    app.add_option_function<double>(
           "--fps", [&](double fps) { arguments.reading.fps = fps; }, help)
        ->type_name("N");
}

void add_units(CLI::App& app, Arguments& arguments, const std::string& help) {
    add_choice(app, "--units", arguments.reading.metres_per_unit,
               {{"m", 1}, {"cm", 0.01}, {"mm", 0.001}, {"in", 0.0254}}, help);
}

void add_file_flags(CLI::App& app, Arguments& arguments) {
    app.add_flag("--force", arguments.force, "Replace outputs that exist");
    app.add_flag("--outside-files", arguments.reading.outside_files, "Let glTF refer to files outside its folder");
}

void add_reading(CLI::App& app, Arguments& arguments) {
    io::SourceOptions& reading = arguments.reading;
    app.option_defaults()->group("Source");
    add_names(app, "--clips", reading.clips, "The clips to use [all]; with --rig, the rig's clip for each source");
    add_count(app, "--clip-start", arguments.clip_start, "The source's frame at the clip's time zero [0]", 0);
    add_units(app, arguments, "The source's unit; results are in metres [m]");
    add_choice(app, "--up", reading.z_up, {{"y", false}, {"z", true}}, "The source's up axis; results have Y up [y]");
    add_fps(app, arguments, "A cache's frame rate [its own], or the rate to play glTF at [30]");
}

} // namespace bw::cli
