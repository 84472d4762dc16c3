#include "arguments.hpp"

#include <charconv>
#include <map>

#include "deformer_flags.hpp"
#include "flags.hpp"
#include "guidance_flags.hpp"
#include "io/library.hpp"
#include "source_flags.hpp"

namespace bw::cli {
namespace {

constexpr const char* character_kinds = ".glb or .gltf; or through Blender, .fbx, .usd or .blend";

Choices<bw_engine> engines() {
    Choices<bw_engine> choices;
    auto profile = io::sized<bw_engine_profile>();
    for (bw_engine engine = BW_ENGINE_UNITY; bw_get_engine(engine, &profile, nullptr) == BW_OK; ++engine)
        choices.emplace_back(profile.name, engine);
    return choices;
}

void set_rest(Arguments& arguments, const std::string& word) {
    if (word == "auto") return;
    arguments.solve.rest = word == "solve" ? BW_REST_SOLVE : BW_REST_KEEP;
    if (word == "solve" || word == "keep") return;
    int32_t frame = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), frame);
    if (*end != '\0') {
        arguments.rest_file = word;
        return;
    }
    require(error == std::errc() && frame >= 0, "--rest is \"", word, "\"; frames count from 0");
    arguments.solve.rest_frame = frame;
}

void add_only_source(CLI::App& app, Arguments& arguments, const std::string& name, const std::string& help) {
    app.add_option_function<std::string>(
           name, [&](const std::string& file) { arguments.sources = {file}; }, help)
        ->required()
        ->type_name("FILE");
}

CLI::Option* add_output(CLI::App& app, Arguments& arguments) {
    return app.add_option("-o,--output", arguments.result, "The file to write: .glb, or .fbx")->type_name("FILE");
}

void add_target(CLI::App& app, Arguments& arguments) {
    add_output(app, arguments)->required();
    add_choice(app, "--engine", arguments.solve.engine, engines(), "Solve within this engine's limits and rounding");
    add_count(app, "--influences", arguments.solve.influences, "Bones per vertex, 1 to 12 [the engine's, or 4]");
}

void add_cuda_module(CLI::App& app, Arguments& arguments) {
    app.add_option("--cuda-module", arguments.cuda_module, "The CUDA backend's file [the one beside the library]")
        ->type_name("FILE");
}

void add_running(CLI::App& app, Arguments& arguments) {
    app.option_defaults()->group("Running");
    app.add_option("--report", arguments.reports, "Write every figure, or a page that shows them; twice for both")
        ->allow_extra_args(false)
        ->type_name("FILE.json|FILE.html");
    add_size(app, "--preview-size", arguments.preview_bytes, "The most motion that the page holds; 0 for none [8M]", 0);
    add_file_flags(app, arguments);
    add_choice(app, "--device", arguments.run.device,
               {{"auto", BW_DEVICE_AUTO}, {"cpu", BW_DEVICE_CPU}, {"cuda", BW_DEVICE_CUDA}}, "Where to solve [auto]");
    add_cuda_module(app, arguments);
    add_count(app, "--threads", arguments.run.threads, "[all that the processor has]");
    app.add_option("--simd", arguments.simd, "The instruction set [the best here]")
        ->type_name("avx512|avx2|sse4|sse2|neon");
    add_size(app, "--max-memory", arguments.run.max_memory, "Stream the frames, or refuse, above this [3G]");
}

void add_bake(CLI::App& app, Arguments& arguments) {
    bw_solve_options& solve = arguments.solve;
    app.add_option("source", arguments.sources, "A cache, a sequence or an animated scene; several give a clip each")
        ->required()
        ->type_name("FILE");
    add_target(app, arguments);
    add_count(app, "--bones", solve.bones, "The most bones to use [16]; with --start, to add [0]");
    add_choice(app, "--quality", solve.quality,
               {{"fast", BW_QUALITY_FAST}, {"normal", BW_QUALITY_NORMAL}, {"best", BW_QUALITY_BEST}}, "[normal]");
    add_count(app, "--iterations", solve.iterations, "Rounds of the solver [while they pay]");
    app.add_option("--smoothness", solve.smoothness, "The weights' pull towards their neighbours' [1]")->type_name("X");
    app.add_option_function<std::string>(
           "--rest", [&](const std::string& word) { set_rest(arguments, word); },
           "Keep this frame or mesh, or the source's own, as the bind mesh; or solve it [auto]")
        ->type_name("FRAME|FILE|keep|solve|auto");
    add_count(app, "--every", arguments.keys.every, "Key every Nth frame, and the last [1]");
    app.add_option("--prefix", arguments.prefix, text("The start of the bones' names [", arguments.prefix, "]"));
    app.add_option("--out-fps", arguments.keys.fps, "Key at this rate [the source's]")
        ->type_name("N")
        ->check(CLI::PositiveNumber.description(""));
    app.add_option("--rig", arguments.rig, "Add the bones and the mesh to this character")->type_name("CHARACTER");
    add_names(app, "--rig-bones", arguments.rig_bones, "The rig's bones that the mesh may follow [those near it]");
    app.get_option("--rig-bones")->needs("--rig");
    add_guidance(app, arguments);
    add_reading(app, arguments);
    add_running(app, arguments);
}

void add_budget(CLI::App& app, Arguments& arguments) {
    add_only_source(app, arguments, "character", character_kinds);
    add_target(app, arguments);
    add_names(app, "--clips", arguments.reading.clips, "The clips to fit on [all]");
    add_names(app, "--remove-bones", arguments.remove_bones,
              "Take the weights off bones with any of these in their names");
    add_count(app, "--helper-bones", arguments.budget.helper_bones,
              "Add up to this many keyed bones, where they close the gap most [0]", 0);
    add_fps(app, arguments, "The rate to play the clips at [30]");
    add_units(app, arguments, "The character's unit, for the millimetres; the file keeps it [m]");
    add_deformer(app, arguments.budget, "Fit this in place of the character's own skin");
    add_running(app, arguments);
    app.callback([&] { check_deformer(app, arguments.budget.deformer); });
}

void add_correct(CLI::App& app, Arguments& arguments) {
    bw_correct_options& options = arguments.correct;
    add_only_source(app, arguments, "character", character_kinds);
    CLI::Option* output = add_output(app, arguments);
    app.add_flag("--list-joints")->description("Only list the bones that bend skin, with their gaps")->excludes(output);
    add_names(app, "--skip-joints", arguments.skip_joints, "Bones that get no keys, by their whole names");
    add_count(app, "--max-keys", options.max_keys, "Keep the keys that help most, and refit them [all]");
    app.add_option("--sample-every", options.sample_every_deg,
                   text("The angle between keys [", options.sample_every_deg, "]"))
        ->type_name("DEG");
    app.add_flag_callback(
        "--no-twist", [&] { options.twist = 0; }, "Make no keys for twist");
    app.add_option("--skip-below", options.skip_below_mm,
                   text("Skip joints that would move less [", options.skip_below_mm, "]"))
        ->type_name("MM");
    add_choice(app, "--amounts", options.amounts, {{"keyed", BW_AMOUNTS_KEYED}, {"driven", BW_AMOUNTS_DRIVEN}},
               "Key them in every clip, or leave them to a driver [keyed]");

    add_deformer(app, options, "What the keys aim at");

    app.option_defaults()->group("Poses");
    add_names(app, "--clips", arguments.reading.clips, "The clips to fit on [all]");
    add_count(app, "--every", options.every, "Fit on every Nth frame, and the last [1]");
    add_count(app, "--mixed-poses", options.mixed_poses,
              text("Seeded poses with every joint bent [", options.mixed_poses, "]"), 0);
    add_fps(app, arguments, "The rate to play the clips at [30]");
    add_units(app, arguments, "The character's unit, for the millimetres; the file keeps it [m]");
    add_running(app, arguments);

    app.callback([&, output] {
        const bool listing = app.count("--list-joints") > 0;
        require(listing || output->count() > 0, "--output is required, unless with --list-joints (see --help)");
        check_deformer(app, options.deformer);
        arguments.command = listing ? Command::joints : Command::correct;
    });
}

void add_drive(CLI::App& app, Arguments& arguments) {
    app.add_option("files", arguments.sources, "The corrected character, and a file of clips with the same bone names")
        ->required()
        ->expected(2)
        ->type_name("FILE");
    add_output(app, arguments)->required();
    app.add_option("--drivers", arguments.drivers, "The driver table [the one beside the character]")
        ->type_name("FILE.json");
    add_names(app, "--clips", arguments.reading.clips, "The clips to take [all]");
    add_fps(app, arguments, "Key the amounts at this rate, and on the bones' keys [30]");
    add_file_flags(app, arguments);
}

void add_measure(CLI::App& app, Arguments& arguments) {
    add_only_source(app, arguments, "source", "As for bake");
    app.add_option("result", arguments.result, character_kinds)->required()->type_name("FILE");
    add_reading(app, arguments);
    add_running(app, arguments);
}

} // namespace

std::optional<Arguments> parse_arguments(int count, const char* const* words) {
    Arguments arguments;
    bw_default_solve_options(&arguments.solve, sizeof arguments.solve);
    bw_default_key_options(&arguments.keys, sizeof arguments.keys);
    bw_default_budget_options(&arguments.budget, sizeof arguments.budget);
    bw_default_correct_options(&arguments.correct, sizeof arguments.correct);
    bw_default_run_options(&arguments.run, sizeof arguments.run);
    arguments.prefix = arguments.keys.prefix;

    CLI::App app(
        "Turns deformation into the bones and shape keys that a game engine plays, and says how close it came.",
        "bonewright");
    app.set_version_flag("--version", text("bonewright ", bw_version()));
    app.allow_windows_style_options(false); // or there a path that begins with a slash would be an option
    app.require_subcommand(0, 1);
    app.get_formatter()->column_width(44);
    add_bake(*app.add_subcommand("bake", "Solve bones, weights and keys for a vertex animation"), arguments);
    add_budget(*app.add_subcommand("budget", "Refit a character's skin to an engine's bones per vertex"), arguments);
    add_correct(*app.add_subcommand("correct", "Fit Delta Mush into shape keys that the bones drive"), arguments);
    add_drive(*app.add_subcommand("drive", "Add clips to a corrected character, with their amounts"), arguments);
    add_measure(*app.add_subcommand("measure", "Compare a result with its source"), arguments);
    add_cuda_module(*app.add_subcommand("devices", "List what this computer can solve on, or why not"), arguments);

    try {
        app.parse(count, words);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        throw io::BadInput(text(error.what(), " (see --help)"));
    }
    require(!app.get_subcommands().empty(),
            "name a command: bake, budget, correct, drive, measure or devices (see --help)");
    require(arguments.rest_file.empty() || !arguments.reading.shapes,
            "shapes (--shapes) cannot go with another rest pose (--rest): the neutral is the rest pose");
    if (app.got_subcommand("budget")) arguments.command = Command::budget;
    if (app.got_subcommand("drive")) arguments.command = Command::drive;
    if (app.got_subcommand("measure")) arguments.command = Command::measure;
    if (app.got_subcommand("devices")) arguments.command = Command::devices;
    return arguments;
}

} // namespace bw::cli
