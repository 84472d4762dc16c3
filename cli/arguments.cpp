// Each command's flags. Most come from the library's table of options; only those that name files are written here.
#include "arguments.hpp"

#include <charconv>
#include <sstream>

#include "flags.hpp"
#include "source_flags.hpp"
#include "streams.hpp"

namespace bw::cli {
namespace {

constexpr const char* character_kinds = "A .glb, .gltf or .vrm file; or through Blender, .fbx, .usd or .blend";
constexpr const char* character_units_help =
    "The character's unit, which gaps are measured by; the output keeps it [m]";

/// --rest stands for three of the library's options: the mode, a frame, and a mesh.
void set_rest_pose(Arguments& arguments, const std::string& word) {
    const bool is_mode = word == "auto" || word == "solve" || word == "keep";
    arguments.options.set_text("rest", is_mode ? word : "keep");
    if (is_mode) return;
    int32_t frame = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), frame);
    if (*end != '\0') {
        arguments.bake.rest_mesh = word;
        return;
    }
    require(error == std::errc() && frame >= 0, "--rest is \"", word, "\"; frames count from 0");
    arguments.options.set_number("rest_frame", frame);
}

/// Tells the table which inputs a bake will have, so that it finds their conflicts before any is read.
void declare_inputs(Arguments& arguments) {
    const BakeInputs& inputs = arguments.bake;
    const auto declare = [&](const char* name, bool given) { arguments.options.set_number(name, given ? 1 : 0); };
    declare("rest_mesh", !inputs.rest_mesh.empty());
    declare("targets", !inputs.target_meshes.empty());
    declare("merge", inputs.merge);
    declare("rig", !inputs.rig.empty());
    declare("rig_bones", !inputs.rig_bones.empty());
    declare("colliders", !inputs.colliders.empty());
    declare("start", !inputs.warm_start.empty());
    declare("locked_bones", !inputs.locked_bones.empty());
    declare("locked_vertices", !inputs.locked_vertices.empty());
    declare("importance", !inputs.importance.empty());
    declare("pins", !inputs.pins.empty());
    declare("shapes", arguments.reading.shapes);
    declare("clip_start", arguments.reading.first_frame > 0);
    arguments.options.set_text("keep", option_named(BW_TOOL_BAKE, "keep").choices[inputs.keep]);
}

void add_only_source(CLI::App& app, Arguments& arguments, const std::string& name, const std::string& help) {
    app.add_option_function<std::string>(
           name, [&](const std::string& file) { arguments.sources = {file}; }, help)
        ->required()
        ->type_name("FILE");
}

CLI::Option* add_output(CLI::App& app, Arguments& arguments) {
    return app.add_option("-o,--output", arguments.result, "The file to write: .glb, .vrm or .fbx")->type_name("FILE");
}

void add_drivers_flag(CLI::App& app, Arguments& arguments) {
    app.add_option("--drivers", arguments.driver_table, "The character's driver table [the one beside it]")
        ->type_name("FILE.json");
}

/// For every command that runs a job and has a report.
void add_run_flags(CLI::App& app, Arguments& arguments) {
    list_beside(app, BW_TOOL_RUN, "threads");
    app.add_option("--report", arguments.reports,
                   "Write all figures as JSON, or a page that shows them; give it twice for both")
        ->allow_extra_args(false)
        ->type_name("FILE.json|FILE.html");
    add_size(
        app, "--preview-size", [&](double bytes) { arguments.options.set_number("preview_bytes", bytes); },
        "The most animation data that the report's page holds; 0 for none [8M]");
    add_file_flags(app, arguments);
    add_option_flags(app, arguments.options, BW_TOOL_RUN, {"preview_bytes", "fail_above_mm"});
    add_option_flag(app, arguments.options, option_named(BW_TOOL_RUN, "fail_above_mm"))
        ->description(
            "Still write the result and the reports, but end with status 3, if the worst gap is larger [off]");
}

void add_rest_flag(CLI::App& app, Arguments& arguments) {
    list_beside(app, BW_TOOL_BAKE, "rest");
    app.add_option_function<std::string>(
           "--rest", [&](const std::string& word) { set_rest_pose(arguments, word); },
           "The bind mesh: a frame, a mesh file, the source's own rest pose (keep), or a solved one [auto]")
        ->type_name("FRAME|FILE|keep|solve|auto");
}

void add_mesh_flags(CLI::App& app, BakeInputs& inputs) {
    app.option_defaults()->group("Meshes and vertices");
    app.add_option("--target", inputs.target_meshes, "Skin this mesh to the same bones too; may be repeated")
        ->allow_extra_args(false)
        ->type_name("MESH");
    add_counts(app, "--target-bones", inputs.target_bones,
               "For each target, the most of the solved bones that it may use, as a level of detail; 0 for all [all]");
    add_counts(app, "--target-influences", inputs.target_influences,
               "For each target, its bones per vertex; 0 for the source's [the source's]");
    app.add_flag("--merge", inputs.merge, "Join the source's meshes into one, with a primitive for each material");
    app.add_option("--importance", inputs.importance, "A file with a number for each vertex: how much its gap counts")
        ->type_name("FILE.txt");
    app.add_option("--pin", inputs.pins, "A file that lists the vertices which must follow the source exactly")
        ->type_name("FILE.txt");
}

void add_rig_flags(CLI::App& app, BakeInputs& inputs) {
    app.option_defaults()->group("On a character");
    app.add_option("--rig", inputs.rig, "Add the new bones and the mesh to this character")->type_name("CHARACTER");
    add_names(app, "--rig-bones", inputs.rig_bones, "The rig's bones that the mesh may follow [those near it]");
    app.add_option("--colliders", inputs.colliders,
                   "The capsules that the garment stays outside of [fitted to the body]")
        ->type_name("FILE.json");
}

void add_warm_start_flags(CLI::App& app, BakeInputs& inputs) {
    app.option_defaults()->group("From an earlier result");
    app.add_option("--start", inputs.warm_start, "Start from this file's bones, weights and motion")->type_name("FILE");
    add_choice(app, "--keep", inputs.keep, {{"bones", BW_KEEP_BONES}, {"weights", BW_KEEP_WEIGHTS}},
               "Keep the start's bones or its weights, and solve only the other [refine both]");
    const auto onto = [&](const std::string& file) {
        inputs.warm_start = file;
        inputs.keep = BW_KEEP_WEIGHTS;
    };
    app.add_option_function<std::string>("--onto", onto,
                                         "Add the source as a clip to an earlier result: --start FILE --keep weights")
        ->excludes("--start", "--keep")
        ->type_name("FILE");
    add_names(app, "--lock-bones", inputs.locked_bones, "The start's bones that keep their motion");
    app.add_option("--lock-vertices", inputs.locked_vertices,
                   "A file that lists the vertices which keep the start's weights")
        ->type_name("FILE.txt");
}

void require_one_for_each_target(const char* flag, std::span<const uint32_t> counts, const BakeInputs& inputs) {
    require(counts.empty() || counts.size() == inputs.target_meshes.size(), flag,
            " needs one number for each --target; it has ", counts.size(), ", for ", inputs.target_meshes.size());
}

void add_bake(CLI::App& app, Arguments& arguments) {
    app.add_option("source", arguments.sources,
                   "A cache, a sequence of meshes or an animated scene; each one becomes a clip")
        ->required()
        ->type_name("FILE");
    add_output(app, arguments)->required();
    add_option_flags(app, arguments.options, BW_TOOL_BAKE, {"rest", "rest_frame"});
    add_rest_flag(app, arguments);
    add_mesh_flags(app, arguments.bake);
    add_rig_flags(app, arguments.bake);
    add_drivers_flag(app, arguments);
    add_warm_start_flags(app, arguments.bake);
    add_source_flags(app, arguments);
    add_run_flags(app, arguments);
    app.callback([&] {
        require(arguments.driver_table.empty() || !arguments.character_file().empty(),
                "--drivers needs a character: --rig, --start or --onto");
        require_one_for_each_target("--target-bones", arguments.bake.target_bones, arguments.bake);
        require_one_for_each_target("--target-influences", arguments.bake.target_influences, arguments.bake);
        declare_inputs(arguments);
    });
}

/// For the commands that change a character.
void add_character_flags(CLI::App& app, Arguments& arguments, bw_tool tool) {
    add_only_source(app, arguments, "character", character_kinds);
    add_drivers_flag(app, arguments);
    add_option_flags(app, arguments.options, tool, {"metres_per_unit", "target_kind"});
    list_beside(app, tool, "metres_per_unit");
    add_units(app, arguments, character_units_help);
    add_run_flags(app, arguments);
}

void add_budget(CLI::App& app, Arguments& arguments) {
    add_output(app, arguments)->required();
    add_character_flags(app, arguments, BW_TOOL_BUDGET);
}

void add_target_flags(CLI::App& app, Arguments& arguments) {
    CorrectFiles& files = arguments.correct;
    app.option_defaults()->group("A deformation of your own");
    const auto add_kind = [&](const char* flag, const char* kind, const char* help) {
        const auto set = [kind, &arguments](const std::vector<std::string>& given) {
            arguments.correct.targets = given;
            arguments.options.set_number("target", 1);
            arguments.options.set_text("target_kind", kind);
        };
        return app.add_option_function<std::vector<std::string>>(flag, set, help)
            ->allow_extra_args(false)
            ->type_name("SOURCE");
    };
    CLI::Option* target =
        add_kind("--target", "clips", "A cache to match, such as a flesh simulation; repeat it for each of --clips");
    add_kind("--sculpt", "sculpts",
             "A mesh that is sculpted in the one pose of a clip, or a cache with a sculpt for each of its frames; "
             "repeat it for each of --clips")
        ->excludes(target);
    const std::array reading{add_mesh_flag(app, files.mesh), add_object_flag(app, files.objects),
                             add_clip_start_flag(app, files.first_frame),
                             add_unit_flag(app, "--target-units", files.metres_per_unit,
                                           "The targets' unit [that of --units, or the file's own, or m]"),
                             add_up_flag(app, files.z_up, "The targets' up axis [y]")};
    app.parse_complete_callback([reading, target, &files, &app] {
        for (const CLI::Option* flag : reading)
            require(flag->count() == 0 || !files.targets.empty(), flag->get_name(), " needs --target or --sculpt");
        // The library refuses these too, but it cannot tell a default value from one that was typed.
        for (const char* flag : {"--deformer", "--smoothing", "--smoothing-type", "--mixed-poses"})
            require(app.count(flag) == 0 || files.targets.empty(), target->count() > 0 ? "--target" : "--sculpt",
                    " cannot go with ", flag, ": it takes the place of the deformer, and has only its own poses");
    });
}

void add_correct(CLI::App& app, Arguments& arguments) {
    CLI::Option* output = add_output(app, arguments);
    CLI::Option* listing = app.add_flag("--list-joints")
                               ->description("Only list the joints that bend the skin, each with its largest gap");
    add_character_flags(app, arguments, BW_TOOL_CORRECT);
    list_beside(app, BW_TOOL_CORRECT, "skip_meshes");
    app.add_option("--skip-vertices", arguments.correct.skipped_vertices,
                   "A file that lists the vertices which no shape key moves")
        ->type_name("FILE.txt");
    add_target_flags(app, arguments);
    listing->excludes(output)->excludes("--fail-above")->excludes("--drivers");
    app.callback([&, output] {
        if (app.count("--list-joints") > 0) arguments.command = Command::list_joints;
        else require(output->count() > 0, "--output is required, unless with --list-joints (see --help)");
    });
}

void add_drive(CLI::App& app, Arguments& arguments) {
    app.add_option("files", arguments.sources, "The character, and a file of clips with the same bone names")
        ->required()
        ->expected(2)
        ->type_name("FILE");
    add_output(app, arguments)->required();
    add_drivers_flag(app, arguments);
    add_option_flag(app, arguments.options, option_named(BW_TOOL_CORRECT, "clips"))
        ->description("The clips to add [all]");
    add_option_flag(app, arguments.options, option_named(BW_TOOL_CORRECT, "fps"))
        ->description("The frame rate to key at [30]");
    list_beside(app, BW_TOOL_RUN, "threads");
    add_file_flags(app, arguments);
    for (const char* name : {"threads", "max_memory"})
        add_option_flag(app, arguments.options, option_named(BW_TOOL_RUN, name));
}

void add_measure(CLI::App& app, Arguments& arguments) {
    add_only_source(app, arguments, "source", "A cache, a sequence of meshes or an animated scene");
    app.add_option("result", arguments.result, character_kinds)->required()->type_name("FILE");
    add_source_flags(app, arguments);
    add_run_flags(app, arguments);
    app.callback([&] { declare_inputs(arguments); });
}

void add_devices(CLI::App& app, Arguments& arguments) {
    add_option_flag(app, arguments.options, option_named(BW_TOOL_RUN, "cuda_module"));
}

struct Subcommand {
    const char* name;
    Command command;
    bw_tool tool; ///< whose options it sets
    void (*add_flags)(CLI::App&, Arguments&);
    const char* help;
};

constexpr Subcommand subcommands[]{
    {"bake", Command::bake, BW_TOOL_BAKE, add_bake, "Solve bones, weights and keyframes for a vertex animation"},
    {"budget", Command::budget, BW_TOOL_BUDGET, add_budget, "Refit a character's skin to an engine's bones per vertex"},
    {"correct", Command::correct, BW_TOOL_CORRECT, add_correct, "Fit corrective shape keys that the bones drive"},
    {"drive", Command::drive, BW_TOOL_CORRECT, add_drive,
     "Add clips to a character, and key its correctives, garments and helper bones"},
    {"measure", Command::measure, BW_TOOL_BAKE, add_measure, "Compare a result with its source"},
    {"devices", Command::devices, BW_TOOL_RUN, add_devices, "List the CPU and the GPUs, and say if each can be used"}};

} // namespace

std::optional<Arguments> parse_arguments(int count, const char* const* words) {
    Arguments arguments;
    CLI::App app(
        "Turns deformation into the bones and shape keys that a game engine plays, and says how close it came.",
        "bonewright");
    app.set_version_flag("--version", text("bonewright ", bw_version()));
    app.allow_windows_style_options(false); // or on Windows a path that begins with a slash would be an option
    app.require_subcommand(0, 1);
    app.get_formatter()->column_width(44);
    for (const Subcommand& subcommand : subcommands) {
        CLI::App* added = app.add_subcommand(subcommand.name, subcommand.help);
        added->preparse_callback([&arguments, subcommand](size_t) {
            arguments.command = subcommand.command;
            arguments.options = Options(subcommand.tool);
        });
        subcommand.add_flags(*added, arguments);
    }

    try {
        app.parse(count, words);
    } catch (const CLI::Success& request) {
        std::ostringstream answer;
        app.exit(request, answer);
        print_output(answer.str());
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        throw io::BadInput(text(error.what(), " (see --help)"));
    }
    require(!app.get_subcommands().empty(),
            "name a command: bake, budget, correct, drive, measure or devices (see --help)");
    arguments.options.check();
    return arguments;
}

} // namespace bw::cli
