// The commands of Correctives.
#include <fstream>

#include "commands.hpp"
#include "input.hpp"
#include "io/character.hpp"
#include "io/glb_correctives.hpp"
#include "terminal.hpp"

namespace bw::cli {
namespace {

/// The library's options, and the lists that they point to.
class Options {
public:
    Options(const Arguments& arguments, const io::GltfModel& character)
        : clips_(pointers_to(arguments.reading.clips)), skipped_(pointers_to(arguments.skip_joints)),
          options_(arguments.correct) {
        options_.clips = clips_.data();
        options_.clip_count = clips_.size();
        options_.skip_joints = skipped_.data();
        options_.skip_count = skipped_.size();
        options_.fps = arguments.reading.fps.value_or(options_.fps);
        options_.metres_per_unit = character.metres_per_unit;
    }

    [[nodiscard]] const bw_correct_options* get() const { return &options_; }

private:
    std::vector<const char*> clips_, skipped_;
    bw_correct_options options_;
};

io::DriversHandle read_drivers(const std::string& file) {
    return io::in_file(file, [&] {
        std::ifstream in(file, std::ios::binary);
        require(in.good() && std::filesystem::is_regular_file(file),
                "there is no such driver table; `correct` writes it beside its output, and --drivers names another");
        const std::string json(std::istreambuf_iterator<char>(in), {});
        return io::make<io::DriversHandle>(bw_drivers_from_json, json.data(), json.size());
    });
}

} // namespace

io::ReportHandle correct(Arguments& arguments, Outputs& outputs) {
    const std::string& file = arguments.sources.front();
    const io::GltfModel character = open_subject(arguments);
    outputs.model->carry_over(character);
    const ProgressBar bar(arguments.run);
    return io::in_file(file, [&] {
        Solved solved = solve(bw_correct, character.model.get(), Options(arguments, character).get(), &arguments.run);
        const auto drivers = io::make<io::DriversHandle>(bw_model_get_drivers, solved.model.get());
        outputs.model->write(
            [&](std::ostream& out) { io::write_with_correctives(out, character, solved.model.get()); });
        outputs.drivers->write(
            [&](std::ostream& out) { out << io::get<bw_drivers_info>(bw_drivers_get_info, drivers.get()).json; });
        return std::move(solved.report);
    });
}

io::ReportHandle find_joints(Arguments& arguments) {
    const io::GltfModel character = open_subject(arguments);
    const ProgressBar bar(arguments.run);
    return io::in_file(arguments.sources.front(), [&] {
        return io::make<io::ReportHandle>(bw_find_joints, character.model.get(), Options(arguments, character).get(),
                                          &arguments.run);
    });
}

std::string drive(Arguments& arguments, Outputs& outputs) {
    const std::string &file = arguments.sources[0], &other = arguments.sources[1];
    const io::GltfModel character = io::open_character(file, arguments.reading),
                        animations = io::open_character(other, arguments.reading, {.needs_mesh = false});
    outputs.model->carry_over(character);
    const io::DriversHandle drivers =
        read_drivers(arguments.drivers.empty() ? drivers_beside(file) : arguments.drivers);
    return io::in_file(text(file, " with ", other), [&] {
        const auto driven = io::make<io::ModelHandle>(bw_drive, character.model.get(), drivers.get(),
                                                      animations.model.get(), Options(arguments, character).get());
        outputs.model->write([&](std::ostream& out) { io::write_with_clips(out, character, driven.get()); });
        return text(arguments.result, ": the amounts of ",
                    io::get<bw_drivers_info>(bw_drivers_get_info, drivers.get()).keys, " keys, in ",
                    listed(io::clip_names(driven.get())), "\n");
    });
}

} // namespace bw::cli
