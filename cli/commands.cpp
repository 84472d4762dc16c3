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
