#include "commands.hpp"

#include <algorithm>

#include "correct_inputs.hpp"
#include "input.hpp"
#include "io/driver_table.hpp"
#include "io/unit_notes.hpp"
#include "report.hpp"
#include "terminal.hpp"

namespace bw::cli {
namespace {

using JobHandle = std::unique_ptr<bw_job, io::Destroy<bw_job_destroy>>;

struct Solved {
    io::ModelHandle model;
    io::ReportHandle report;
};

template <class Function, class... Inputs> Solved solve(Function function, Inputs... inputs) {
    bw_model* model = nullptr;
    bw_report* report = nullptr;
    io::call(function, inputs..., &model, &report);
    return {io::ModelHandle(model), io::ReportHandle(report)};
}

/// The options, with the unit that the character turned out to have, and by default the frame rate of its clips.
template <class ToolOptions>
ToolOptions for_character(ToolOptions options, const io::Character& character, const Arguments& arguments) {
    constexpr double slowest = 1, fastest = 1000; // that the option takes
    options.metres_per_unit = character.metres_per_unit;
    if (character.fps && !arguments.options.was_set("fps")) options.fps = std::clamp(*character.fps, slowest, fastest);
    return options;
}

/// Runs `bw_budget` or `bw_correct` on the character, and saves it.
template <class Tool, class ToolOptions>
io::ReportHandle change_character(io::Character character, Tool tool, const ToolOptions& given,
                                  const Arguments& arguments, Outputs& outputs) {
    outputs.character->check_character(character);
    const ToolOptions options = for_character(given, character, arguments);
    ProgressBar bar(*arguments.options.structs().run);
    return io::in_file(arguments.sources.front(), [&] {
        Solved solved = solve(tool, character.model.get(), &options, bar.run_options());
        character.model = std::move(solved.model);
        outputs.character->write(character);
        return std::move(solved.report);
    });
}

} // namespace

io::ReportHandle bake(const Arguments& arguments, Outputs& outputs) {
    const bw_option_structs& options = arguments.options.structs();
    Input input(arguments);
    outputs.character->check_character(input.character());
    ProgressBar bar(*options.run);
    Solved solved;
    const io::FileProblem& problem = input.problem();
    problem.run([&] { solved = solve(bw_bake, problem.get(), options.solve, options.keys, bar.run_options()); });
    outputs.character->write(input.baked(std::move(solved.model)));
    return std::move(solved.report);
}

io::ReportHandle budget(const Arguments& arguments, Outputs& outputs) {
    io::Character character = open_input_character(arguments);
    bw_budget_options options = *arguments.options.structs().budget;
    if (character.has_dual_quaternions && !arguments.options.was_set("deformer"))
        options.deformer = BW_DEFORMER_DUAL_QUATERNION;
    return change_character(std::move(character), bw_budget, options, arguments, outputs);
}

io::ReportHandle correct(const Arguments& arguments, Outputs& outputs) {
    io::Character character = open_input_character(arguments);
    const CorrectInputs inputs(character, arguments);
    io::ReportHandle report;
    inputs.run(
        [&] { report = change_character(std::move(character), bw_correct, inputs.options(), arguments, outputs); });
    return report;
}

io::ReportHandle list_joints(const Arguments& arguments) {
    const io::Character character = open_input_character(arguments);
    const CorrectInputs inputs(character, arguments);
    const bw_correct_options options = for_character(inputs.options(), character, arguments);
    ProgressBar bar(*arguments.options.structs().run);
    io::ReportHandle report;
    inputs.run([&] {
        io::in_file(arguments.sources.front(), [&] {
            report = io::make<io::ReportHandle>(bw_find_joints, character.model.get(), &options, bar.run_options());
        });
    });
    return report;
}

io::ReportHandle measure(const Arguments& arguments) {
    Input input(arguments);
    const io::Character result = input.open_result(arguments);
    ProgressBar bar(*arguments.options.structs().run);
    io::ReportHandle report;
    io::in_file(arguments.result, [&] {
        input.problem().run([&] {
            report =
                io::make<io::ReportHandle>(bw_measure, input.problem().get(), result.model.get(), bar.run_options());
        });
    });
    return report;
}

std::string drive(const Arguments& arguments, Outputs& outputs) {
    const std::string &file = arguments.sources[0], &clips_file = arguments.sources[1];
    io::Character character = io::open_character(file, arguments.reading);
    const io::Character animations = io::open_character(clips_file, arguments.reading, {.needs_mesh = false});
    io::load_drivers(character,
                     arguments.driver_table.empty() ? io::driver_table_beside(file).string() : arguments.driver_table);
    const auto drivers = io::make<io::DriversHandle>(bw_model_get_drivers, character.model.get());
    io::note_clips_in_other_unit(character, animations, arguments.reading);
    if (animations.fps) character.fps = animations.fps;
    const bw_correct_options options = for_character(*arguments.options.structs().correct, character, arguments);
    ProgressBar bar(*arguments.options.structs().run);
    io::in_file(text(file, " with ", clips_file), [&] {
        const auto job = io::make<JobHandle>(bw_drive_start, character.model.get(), drivers.get(),
                                             animations.model.get(), &options, bar.run_options());
        character = io::driven_character(std::move(character), solve(bw_job_finish, job.get()).model);
        outputs.character->write(character);
    });
    return drive_summary(character.model.get(), arguments);
}

} // namespace bw::cli
