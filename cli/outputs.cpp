#include "outputs.hpp"

#include "core/error.hpp"

namespace bw::cli {

Outputs::Outputs(const Arguments& arguments) {
    // Not even --force lets an output take the place of an input, or of another output.
    std::vector<std::string> taken = arguments.sources;
    taken.insert(taken.end(), {arguments.rest_file, arguments.rig, arguments.drivers, arguments.reading.mesh});
    const auto place = [](const std::string& file) {
        return std::filesystem::weakly_canonical(std::filesystem::absolute(file));
    };
    const auto claim = [&](const std::string& file) {
        for (const std::string& other : taken)
            require(other.empty() || place(file) != place(other), file,
                    " is named twice: an output needs a file of its own");
        taken.push_back(file);
        return file;
    };

    if (arguments.command == Command::measure) taken.push_back(arguments.result);
    else if (arguments.command != Command::joints) model.emplace(claim(arguments.result), arguments);
    if (arguments.command == Command::correct)
        drivers.emplace(claim(drivers_beside(arguments.result)), arguments.force);
    if (!arguments.report.empty()) {
        require(io::extension_of(arguments.report) == ".json", arguments.report, ": the report must be a .json file");
        report.emplace(claim(arguments.report), arguments.force);
    }
}

void Outputs::commit() {
    if (model) model->commit();
    for (std::optional<io::OutputFile>* output : {&drivers, &report})
        if (*output) (*output)->commit();
}

std::string drivers_beside(const std::string& model) {
    return std::filesystem::path(model).replace_extension(".drivers.json").string();
}

} // namespace bw::cli
