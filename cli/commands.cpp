#include "commands.hpp"

#include "input.hpp"
#include "io/glb_editor.hpp"
#include "terminal.hpp"

namespace bw::cli {

io::ReportHandle bake(Arguments& arguments, Outputs& outputs) {
    Input input(arguments);
    const std::optional<io::GltfModel>& character = input.character();
    if (character) outputs.model->carry_over(*character);
    io::NewMeshes meshes;
    for (const io::Source& target : input.targets()) {
        outputs.model->carry_over(target);
        meshes.push_back(target.parts);
    }
    outputs.model->carry_over(input.source());
    const ProgressBar bar(arguments.run);
    Solved solved;
    input.run([&] { solved = solve(bw_bake, input.problem(), &arguments.solve, &arguments.keys, &arguments.run); });

    const bw_model* model = solved.model.get();
    const size_t known = (character ? character->mesh_nodes.size() : 0) + meshes.size();
    const bool source_is_new = io::get<bw_model_counts>(bw_model_get_counts, model).meshes > known;
    if (source_is_new) meshes.push_back(input.source().parts);
    outputs.model->write([&](std::ostream& out) {
        if (character) io::write_changed(out, *character, model, std::move(meshes), !source_is_new);
        else io::write_glb(out, model, std::move(meshes));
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
