#include "summary.hpp"

#include <iomanip>

#include <nlohmann/json.hpp>

#include "io/library.hpp"
#include "outputs.hpp"

namespace bw::cli {
namespace {

std::string counted(size_t count, const char* one, const char* many) {
    return text(count, " ", count == 1 ? one : many);
}

std::string briefly(double mm) { return text(std::fixed, std::setprecision(mm < 1 ? 3 : 2), mm, " mm"); }
std::string millimetres(double mm) { return text(std::setw(12), briefly(mm)); }

void print_joints(std::ostream& out, const bw_report* report, size_t count) {
    out << "  Largest gap  Joint\n";
    for (size_t index = 0; index < count; ++index) {
        const auto joint = io::get<bw_joint>(bw_report_get_joint, report, index);
        out << " " << millimetres(joint.gap_mm) << "  "
            << (joint.name[0] == '\0' ? text("(node ", joint.node, ")") : joint.name) << "\n";
    }
}

void print_keys(std::ostream& out, const bw_figures& figures, const Arguments& arguments) {
    out << counted(figures.keys, "key moves ", "keys move ") << counted(figures.moved_vertices, "vertex", "vertices")
        << "; the driver table is " << drivers_beside(arguments.result) << ".\n"
        << "Worse than plain skinning on " << counted(figures.frames_worse, "frame", "frames") << ".\n";
}

std::string worst_and_typical(const nlohmann::json& gaps) {
    return text("worst gap ", briefly(gaps["worst_mm"]), ", typical ", briefly(gaps["typical_mm"]), ".\n");
}

/// What a bake's further options came to.
void print_asset(std::ostream& out, const nlohmann::json& json) {
    if (json.contains("max_gap")) {
        out << "  Bones     Worst gap\n";
        for (const auto& step : json["max_gap"]["curve"])
            out << std::setw(7) << step["bones"].get<size_t>() << "  " << millimetres(step["worst_mm"])
                << (step["measured"] == true ? "\n" : "  (estimated)\n");
    }
    for (const auto& target : json.value("targets", nlohmann::json::array()))
        out << "Target " << target["name"].get<std::string>() << ": " << worst_and_typical(target);
    if (json.contains("loop")) out << "Without the loop: " << worst_and_typical(json["loop"]["unlooped"]);
    if (json.contains("key_reduction")) {
        const size_t before = json["key_reduction"]["keys_before"], left = json["key_reduction"]["keys"];
        out << "Dropped " << before - left << " of " << counted(before, "key", "keys") << ".\n";
    }
    if (json.contains("pinned"))
        out << "The pinned vertices stay within " << briefly(json["pinned"]["worst_mm"]) << ".\n";
    if (json.contains("mixes"))
        out << "On " << json["mixes"]["count"] << " mixes of the " << counted(json["shapes"].size(), "shape", "shapes")
            << ": " << worst_and_typical(json["mixes"]);
}

} // namespace

void print_summary(std::ostream& out, std::ostream& messages, const bw_report* report, const Arguments& arguments) {
    const Command command = arguments.command;
    const bool solved = command != Command::measure && command != Command::joints;
    const char* baseline_name = command == Command::bake     ? "    quick method"
                                : command == Command::budget ? "    Limit Total"
                                                             : "    plain skinning";
    const char* text_of_json = nullptr;
    io::call(bw_report_get_json, report, &text_of_json);
    const auto json = nlohmann::json::parse(text_of_json);
    const auto figures = io::get<bw_figures>(bw_report_get_figures, report);
    const auto gaps = io::get<bw_gaps>(bw_report_get_gaps, report);
    const bw_gaps other = solved ? io::get<bw_gaps>(bw_report_get_baseline, report) : bw_gaps{};

    out << (command == Command::joints ? arguments.sources.front() : arguments.result) << ": "
        << counted(gaps.vertex_count, "vertex", "vertices") << ", " << counted(gaps.frame_count, "frame", "frames")
        << ", " << counted(figures.bones, "bone", "bones") << ", " << figures.influences << " per vertex";
    if (solved) out << ", solved in " << std::fixed << std::setprecision(3) << figures.solve_seconds << " s";
    if (json.contains("gpu")) out << ", on " << json["gpu"]["name"].get<std::string>();
    out << "\n";

    const auto row = [&](const char* name, double ours, double baseline) {
        out << "  " << name << millimetres(ours) << (solved ? baseline_name + millimetres(baseline) : "") << "\n";
    };
    const std::string clip = json["clips"].size() > 1 ? " of " + json["worst_clip"].get<std::string>() : "";
    row("Worst gap  ", gaps.worst_mm, other.worst_mm);
    row("Typical gap", gaps.typical_mm, other.typical_mm);
    row("RMS gap    ", gaps.rms_mm, other.rms_mm);
    out << "The worst gap is on frame " << gaps.worst_frame << clip << ", at vertex " << gaps.worst_vertex << ".\n";
    const auto list = [&](const char* key, const char* words) {
        if (const auto names = json.value(key, std::vector<std::string>()); !names.empty())
            out << words << listed(names) << ".\n";
    };
    list("rig_bones", "It also follows the rig's ");
    list("helper_bones", "These helper bones are new: ");
    list("removed_bones", "These no longer deform: ");
    print_asset(out, json);
    if (command == Command::correct) print_keys(out, figures, arguments);
    if (command == Command::joints) print_joints(out, report, figures.joints);
    std::istringstream notes(figures.notes);
    out.flush();
    for (std::string note; std::getline(notes, note);) messages << "Note: " << note << "\n";
}

} // namespace bw::cli
