#include "outputs.hpp"

#include "io/driver_table.hpp"
#include "report.hpp"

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

std::vector<std::string> input_files(const Arguments& arguments) {
    const BakeInputs& inputs = arguments.bake;
    std::vector<std::string> files{arguments.reading.mesh,
                                   inputs.rest_mesh,
                                   inputs.rig,
                                   inputs.warm_start,
                                   inputs.locked_vertices,
                                   inputs.importance,
                                   inputs.pins,
                                   inputs.colliders,
                                   arguments.driver_table,
                                   arguments.correct.mesh,
                                   arguments.correct.skipped_vertices};
    files.insert(files.end(), arguments.correct.targets.begin(), arguments.correct.targets.end());
    files.insert(files.end(), arguments.sources.begin(), arguments.sources.end());
    files.insert(files.end(), inputs.target_meshes.begin(), inputs.target_meshes.end());
    if (arguments.command == Command::measure) files.push_back(arguments.result);
    return files;
}

io::SaveOptions save_options(const Arguments& arguments) {
    const bw_option_structs& structs = arguments.options.structs();
    io::SaveOptions saving{.replace = arguments.force};
    if (arguments.command == Command::correct) saving.table_role = io::TableRole::main_output;
    if (arguments.options.was_set("out_fps")) saving.fps = structs.keys->fps;
    if (arguments.options.was_set("fps"))
        saving.fps = structs.budget != nullptr ? structs.budget->fps : structs.correct->fps;
    if (structs.solve != nullptr) saving.engine = structs.solve->engine;
    if (structs.budget != nullptr) saving.engine = structs.budget->engine;
    if (structs.correct != nullptr) saving.engine = structs.correct->engine;
    return saving;
}

} // namespace

Outputs::Outputs(const Arguments& arguments) {
    // Not even --force lets an output take the place of an input, or of another output.
    std::vector<std::string> taken = input_files(arguments);
    const auto canonical = [](const std::string& file) {
        return std::filesystem::weakly_canonical(std::filesystem::absolute(file));
    };
    const auto claim = [&](const std::string& file) {
        for (const std::string& other : taken)
            require(other.empty() || canonical(file) != canonical(other), file,
                    " is named twice: an output needs a file of its own");
        taken.push_back(file);
        return file;
    };

    if (arguments.command != Command::measure && arguments.command != Command::list_joints) {
        claim(arguments.result);
        // No report may take a table's name. The two tables may have one name, which `DriverTableOutput` resolves.
        taken.push_back(io::driver_table_beside(arguments.result).string());
        if (const std::string& file = arguments.character_file(); !file.empty())
            taken.push_back(io::driver_table_beside(file).string());
        character.emplace(arguments.result, save_options(arguments), arguments.reading);
        if (!io::needs_blender(arguments.sources.front())) character->check_blender(); // else reading it is the check
    }
    for (const std::string& file : arguments.reports) {
        const std::string extension = io::extension_of(file);
        require(extension == ".json" || extension == ".html", file, ": the report must be a .json or an .html file");
        std::optional<io::OutputFile>& output = extension == ".json" ? report : page;
        require(!output, "--report names two ", extension, " files; give at most one of each kind");
        output.emplace(claim(file), arguments.force);
    }
    require(page || !arguments.options.was_set("preview_bytes"), "--preview-size needs --report FILE.html");
}

void Outputs::write_report(const bw_report* figures, const Arguments& arguments) {
    if (!report && !page) return;
    const std::string json = report_json(figures);
    if (report) report->write([&](std::ostream& out) { out << json; });
    if (!page) return;

    const std::string title = page_title(arguments);
    const bw_page_options options{sizeof options, BW_UP_Y, title.c_str(), json.c_str()};
    const bw_write_callback write = [](void* out, const void* bytes, size_t count) {
        static_cast<std::ostream*>(out)->write(static_cast<const char*>(bytes), std::streamsize(count));
        return 1; // the file itself reports a failure, with its name
    };
    page->write([&](std::ostream& out) { io::call(bw_report_write_html, figures, &options, write, &out); });
}

void Outputs::commit() {
    if (character) character->commit();
    if (report) report->commit();
    if (page) page->commit();
}

} // namespace bw::cli
