// The command of Engine Budget.
#include "commands.hpp"
#include "input.hpp"
#include "io/glb_editor.hpp"
#include "terminal.hpp"

namespace bw::cli {

io::ReportHandle budget(Arguments& arguments, Outputs& outputs) {
    const std::vector<const char*> clips = pointers_to(arguments.reading.clips),
                                   removed = pointers_to(arguments.remove_bones);
    bw_budget_options options = arguments.budget;
    options.influences = arguments.solve.influences;
    options.engine = arguments.solve.engine;
    options.clips = clips.data();
    options.clip_count = clips.size();
    options.remove_bones = removed.data();
    options.remove_count = removed.size();
    options.fps = arguments.reading.fps.value_or(options.fps);

    const io::GltfModel character = open_subject(arguments);
    options.metres_per_unit = character.metres_per_unit;
    outputs.model->carry_over(character);
    const ProgressBar bar(arguments.run);
    return io::in_file(arguments.sources.front(), [&] {
        Solved solved = solve(bw_budget, character.model.get(), &options, &arguments.run);
        outputs.model->write([&](std::ostream& out) { io::write_changed(out, character, solved.model.get()); });
        return std::move(solved.report);
    });
}

} // namespace bw::cli
