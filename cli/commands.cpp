#include "commands.hpp"

#include "input.hpp"
#include "io/glb_editor.hpp"
#include "io/glb_writer.hpp"
#include "terminal.hpp"

namespace bw::cli {

io::ReportHandle bake(Arguments& arguments, Outputs& outputs) {
    Input input(arguments);
    if (input.rig()) outputs.model->carry_over(*input.rig());
    outputs.model->carry_over(input.source());
    const ProgressBar bar(arguments.run);
    Solved solved;
    input.run([&] { solved = solve(bw_bake, input.problem(), &arguments.solve, &arguments.keys, &arguments.run); });
    outputs.model->write([&](std::ostream& out) {
        if (const auto& rig = input.rig()) io::write_with_bake(out, *rig, solved.model.get(), input.parts());
        else io::write_glb(out, solved.model.get(), input.parts());
    });
    return std::move(solved.report);
}

io::ReportHandle budget(Arguments& arguments, Outputs& outputs) {
    const std::vector<const char*> clips = pointers_to(arguments.reading.clips),
                                   removed = pointers_to(arguments.remove_bones);
    bw_budget_options options;
    bw_default_budget_options(&options, sizeof options);
    options = {sizeof options,
               arguments.solve.influences,
               arguments.solve.engine,
               clips.data(),
               clips.size(),
               removed.data(),
               removed.size(),
               arguments.reading.fps.value_or(options.fps),
               nullptr};

    const std::string& file = arguments.sources.front();
    const io::GltfModel character = open_subject(arguments);
    outputs.model->carry_over(character);
    const ProgressBar bar(arguments.run);
    return io::in_file(file, [&] {
        Solved solved = solve(bw_budget, character.model.get(), &options, &arguments.run);
        outputs.model->write([&](std::ostream& out) { io::write_with_weights(out, character, solved.model.get()); });
        return std::move(solved.report);
    });
}

io::ReportHandle measure(Arguments& arguments) {
    Input input(arguments);
    const io::GltfModel result = input.open_result(arguments);
    const ProgressBar bar(arguments.run);
    io::ReportHandle report;
    io::in_file(arguments.result, [&] {
        input.run([&] {
            report = io::make<io::ReportHandle>(bw_measure, input.problem(), result.model.get(), &arguments.run);
        });
    });
    return report;
}

} // namespace bw::cli
