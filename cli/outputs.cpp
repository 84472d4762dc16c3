#include "outputs.hpp"

#include "io/library.hpp"

namespace bw::cli {
namespace {

/// It names no folder, since the page is made to be sent to others.
std::string page_title(const Arguments& arguments) {
    const auto name = [](const std::string& file) {
        const std::filesystem::path path(file);
        return (path.has_filename() ? path : path.parent_path()).filename().string();
    };
    const size_t others = arguments.sources.size() - 1;
    const std::string sources = name(arguments.sources.front()) + (others > 0 ? text(" and ", others, " more") : "");
    return arguments.result.empty() ? sources : text(sources, " → ", name(arguments.result));
}

} // namespace

Outputs::Outputs(const Arguments& arguments) {
    // Not even --force lets an output take the place of an input, or of another output.
    std::vector<std::string> taken = arguments.sources;
    taken.insert(taken.end(), {arguments.rest_file, arguments.rig, arguments.drivers, arguments.reading.mesh});
    const Guidance& guidance = arguments.guidance;
    taken.insert(taken.end(), {guidance.start, guidance.locked_vertices, guidance.importance, guidance.pins});
    taken.insert(taken.end(), guidance.targets.begin(), guidance.targets.end());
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
    for (const std::string& file : arguments.reports) {
        const std::string extension = io::extension_of(file);
        require(extension == ".json" || extension == ".html", file, ": the report must be a .json or an .html file");
        std::optional<io::OutputFile>& output = extension == ".json" ? report : page;
        require(!output, "--report names two ", extension, " files; give at most one of each kind");
        output.emplace(claim(file), arguments.force);
    }
    require(page || !arguments.preview_bytes, "--preview-size needs --report FILE.html");
}

void Outputs::write_report(const bw_report* figures, const Arguments& arguments) {
    const char* json = nullptr;
    io::call(bw_report_get_json, figures, &json);
    if (report) report->write([&](std::ostream& out) { out << json; });
    if (!page) return;

    const std::string title = page_title(arguments);
    const bw_page_options options{sizeof options, BW_UP_Y, title.c_str(), nullptr};
    const bw_write_callback write = [](void* out, const void* bytes, size_t count) {
        static_cast<std::ostream*>(out)->write(static_cast<const char*>(bytes), std::streamsize(count));
        return 1; // the file itself reports a failure, with its name
    };
    page->write([&](std::ostream& out) { io::call(bw_report_write_html, figures, &options, write, &out); });
}

void Outputs::commit() {
    if (model) model->commit();
    for (std::optional<io::OutputFile>* output : {&drivers, &report, &page})
        if (*output) (*output)->commit();
}

std::string drivers_beside(const std::string& model) {
    return std::filesystem::path(model).replace_extension(".drivers.json").string();
}

} // namespace bw::cli
