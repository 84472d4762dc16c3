#include "guidance_flags.hpp"

namespace bw::cli {
namespace {

/// To the library, zero would mean off.
void add_amount(CLI::App& app, const std::string& flag, double& value, const char* unit, const std::string& help) {
    const auto set = [flag, &value](double given) {
        require(given > 0, flag, " is ", given, "; it must be above zero");
        value = given;
    };
    app.add_option_function<double>(flag, set, help)->type_name(unit);
}

void add_asset(CLI::App& app, Arguments& arguments) {
    app.option_defaults()->group("Asset");
    add_amount(app, "--max-gap", arguments.solve.max_gap_mm, "MM",
               "Find the fewest bones within this worst gap; --bones is then the cap [256]");
    add_amount(app, "--key-tolerance", arguments.keys.tolerance_mm, "MM", "Drop keys while the skin moves by no more");
    app.add_flag_callback(
        "--loop", [&] { arguments.keys.loop = 1; }, "Blend each clip's end into its start");
    add_amount(app, "--loop-blend", arguments.keys.loop_seconds, "SECONDS",
               "Over this long [half the clip, up to 0.5]");
    app.add_option("--target", arguments.guidance.targets, "Skin this mesh to the same bones too; may be repeated")
        ->allow_extra_args(false)
        ->type_name("MESH");
}

void add_decisions(CLI::App& app, Guidance& guidance) {
    app.option_defaults()->group("Decisions");
    CLI::Option* start = app.add_option("--start", guidance.start, "Go on from this file's bones, weights and motion")
                             ->type_name("FILE");
    add_choice(app, "--keep", guidance.keep, {{"bones", BW_KEEP_BONES}, {"weights", BW_KEEP_WEIGHTS}},
               "Solve only the other [refine both]");
    const auto onto = [&](const std::string& file) {
        guidance.start = file;
        guidance.keep = BW_KEEP_WEIGHTS;
    };
    app.add_option_function<std::string>("--onto", onto, "Add the source as a clip to this result, with its weights")
        ->excludes(start, "--keep")
        ->type_name("FILE");
    add_names(app, "--lock-bones", guidance.locked_bones, "The start's bones that keep their motion");
    app.add_option("--lock-vertices", guidance.locked_vertices, "Lists the vertices that keep the start's weights")
        ->type_name("FILE.txt");
    app.add_option("--importance", guidance.importance, "Has a number for each vertex: how much it counts")
        ->type_name("FILE.txt");
    app.add_option("--pin", guidance.pins, "Lists the vertices that must follow exactly")->type_name("FILE.txt");

    app.callback([&] {
        for (const char* flag : {"--keep", "--lock-bones", "--lock-vertices"})
            require(app.count(flag) == 0 || !guidance.start.empty(), flag, " needs --start");
    });
    for (const char* flag : {"--start", "--onto"}) app.get_option(flag)->excludes("--rig", "--rest");
}

} // namespace

void add_guidance(CLI::App& app, Arguments& arguments) {
    add_asset(app, arguments);
    add_decisions(app, arguments.guidance);
}

} // namespace bw::cli
