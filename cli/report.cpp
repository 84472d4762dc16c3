#include "report.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

#include <nlohmann/json.hpp>

#include "flag_names.hpp"
#include "io/driven_names.hpp"
#include "streams.hpp"
#include "terminal.hpp"

namespace bw::cli {
namespace {

using ReportJson = nlohmann::ordered_json;

const char* library_json(const bw_report* report) {
    const char* json = nullptr;
    io::call(bw_report_get_json, report, &json);
    return json;
}

std::vector<std::string> notes_of(const bw_report* report) {
    std::vector<std::string> notes(io::get<bw_figures>(bw_report_get_figures, report).note_count);
    for (size_t i = 0; i < notes.size(); ++i) notes[i] = with_flags(io::get<bw_message>(bw_report_get_note, report, i));
    return notes;
}

std::string counted(size_t count, const char* one, const char* many) {
    return text(count, " ", count == 1 ? one : many);
}

std::string mm_text(double mm) { return text(std::fixed, std::setprecision(mm < 1 ? 3 : 2), mm, " mm"); }

/// Gaps that stand below each other. It is wide enough to leave a space before the longest.
class GapColumn {
public:
    explicit GapColumn(double largest_mm) : width_(std::max(usual_width, int(mm_text(largest_mm).size()) + 2)) {}

    [[nodiscard]] std::string heading(const char* words) const { return text(std::setw(width_), words); }
    [[nodiscard]] std::string cell(double mm) const { return text(std::setw(width_), mm_text(mm)); }

private:
    static constexpr int usual_width = 12;
    int width_;
};

void print_joints(std::ostream& out, const bw_report* report, size_t count) {
    const GapColumn gaps(count > 0 ? io::get<bw_joint>(bw_report_get_joint, report, size_t(0)).gap_mm : 0);
    out << " " << gaps.heading("Largest gap") << "  Joint\n";
    for (size_t index = 0; index < count; ++index) {
        const auto joint = io::get<bw_joint>(bw_report_get_joint, report, index);
        out << " " << gaps.cell(joint.gap_mm) << "  "
            << (joint.name[0] == '\0' ? text("(node ", joint.node, ")") : joint.name) << "\n";
    }
}

std::string worst_and_typical(const ReportJson& gaps) {
    return text("worst gap ", mm_text(gaps["worst_mm"]), ", typical ", mm_text(gaps["typical_mm"]), ".\n");
}

void print_growth(std::ostream& out, const ReportJson& curve) {
    double largest_mm = 0;
    for (const auto& step : curve) largest_mm = std::max<double>(largest_mm, step["worst_mm"]);
    const GapColumn gaps(largest_mm);
    out << "  Bones  " << gaps.heading("Worst gap") << "\n";
    for (const auto& step : curve)
        out << std::setw(7) << step["bones"].get<size_t>() << "  " << gaps.cell(step["worst_mm"])
            << (step["measured"] == true ? "\n" : "  (estimated)\n");
}

void print_garment(std::ostream& out, const ReportJson& garment) {
    const size_t others = garment["others"].size();
    const bool keyed = garment["other_clips"] == "follow";
    const bool has_springs = garment["springs"];
    if (has_springs) out << "The chains are spring bones, and the gaps above are of the springs' own motion.\n";
    if (others == 0) out << "The character has no other clips; `drive` keys the garment in those that come later.\n";
    else
        out << "The garment is " << (keyed ? "keyed by its driver in " : "left to its driver in ")
            << counted(others, "other clip", "other clips") << ".\n";
    if (const ReportJson& expected = garment["expected_rms_mm"]; !expected.is_null())
        out << "Expect an RMS gap of about " << mm_text(expected) << " in clips that were not simulated.\n";
    else if (!has_springs) out << "To learn what gap to expect in clips that were not simulated, simulate one more.\n";
    if (const size_t colliders = garment["colliders"].size(); colliders > 0)
        out << "Inside the body: " << text(std::fixed, std::setprecision(2), garment["inside_pct"].get<double>())
            << "% of the vertices, by " << colliders << (garment["colliders_given"] == true ? " given " : " fitted ")
            << (colliders == 1 ? "collider.\n" : "colliders.\n");
    if (const auto next = garment["simulate_next"].get<std::vector<std::string>>(); !next.empty())
        out << "Simulate these next, as the least like the simulated clips: " << listed(next) << ".\n";
}

void print_loops(std::ostream& out, const ReportJson& json, const Arguments& arguments) {
    const bool were_found = arguments.options.structs().keys->find_loop_seconds > 0;
    std::vector<std::string> looped;
    for (const ReportJson& clip : json["clips"]) {
        if (!clip.value("looped", false)) continue;
        looped.push_back(clip["name"]);
        const size_t first = clip["first_frame"], steps = clip["frames"].get<size_t>() - 1;
        if (were_found)
            out << "The loop" << (json["clips"].size() > 1 ? " of " + looped.back() : "") << " is frames " << first
                << " to " << first + steps << ", "
                << text(std::setprecision(3), double(steps) / clip["fps"].get<double>()) << " s.\n";
    }
    if (!were_found && looped.size() < json["clips"].size()) out << "These clips loop: " << listed(looped) << ".\n";
    out << "Without the loop: " << worst_and_typical(json["loop"]["unlooped"]) << "The loop costs a further "
        << mm_text(json["loop"]["cost_mm"]) << ".\n";
}

void print_shading(std::ostream& out, const bw_report* report) {
    const double degrees = io::get<bw_figures>(bw_report_get_figures, report).shading_deg;
    if (std::isnan(degrees)) return;
    out << "The shading angle is " << text(std::fixed, std::setprecision(1), degrees) << " degrees";
    if (io::get<bw_bake_figures>(bw_report_get_bake, report).detail_keys_would_help != 0)
        out << ", so an engine will light the folds flat. Detail keys bring them back: try --detail-keys 8";
    out << ".\n";
}

std::string bytes_text(uint64_t bytes) {
    const bool large = bytes >= 1'000'000;
    return text(std::fixed, std::setprecision(1), double(bytes) / (large ? 1e6 : 1e3), large ? " MB" : " kB");
}

void print_cost(std::ostream& out, const bw_report* report) {
    const auto bake = io::get<bw_bake_figures>(bw_report_get_bake, report);
    out << "The asset has " << counted(io::get<bw_figures>(bw_report_get_figures, report).bones, "bone", "bones")
        << ", " << counted(bake.detail_keys, "detail key", "detail keys") << ", " << bytes_text(bake.mesh_bytes)
        << " of mesh" << (bake.detail_keys > 0 ? text(" (", bytes_text(bake.detail_bytes), " of it in the keys)") : "")
        << " and " << bytes_text(bake.animation_bytes) << " of animation.\n";
}

void print_key_curve(std::ostream& out, const bw_report* report, size_t steps) {
    const GapColumn gaps(io::get<bw_gaps>(bw_report_get_baseline, report).worst_mm);
    out << "   Keys  " << gaps.heading("Typical gap") << gaps.heading("RMS gap") << "\n";
    for (size_t index = 0; index < steps; ++index) {
        const auto step = io::get<bw_key_step>(bw_report_get_key_step, report, index);
        out << std::setw(7) << step.keys << "  " << gaps.cell(step.typical_mm) << gaps.cell(step.rms_mm)
            << (step.measured != 0 ? "\n" : "  (estimated)\n");
    }
}

void print_shape_keys(std::ostream& out, const bw_report* report, const std::filesystem::path& driver_table) {
    const auto figures = io::get<bw_figures>(bw_report_get_figures, report);
    const auto cost = io::get<bw_key_cost>(bw_report_get_key_cost, report);
    if (figures.keys > 0) print_key_curve(out, report, figures.key_steps);
    out << counted(figures.keys, "key moves ", "keys move ") << counted(figures.moved_vertices, "vertex", "vertices")
        << "; the driver table is " << driver_table.string() << ".\n";
    if (figures.keys > 0)
        out << "The cost is " << bytes_text(cost.shape_bytes + cost.animation_bytes) << " in the file"
            << (cost.animation_bytes > 0 ? text(" (", bytes_text(cost.animation_bytes), " of it animation)") : "")
            << " and " << bytes_text(cost.memory_bytes)
            << " in the engine's memory.\nKeys on at once: " << text(std::fixed, std::setprecision(1), cost.mean_active)
            << " on average, and " << cost.most_active << " at most.\n";
    out << "Worse than plain skinning on " << counted(figures.frames_worse, "frame", "frames") << ".\n";
}

void print_chains(std::ostream& out, const ReportJson& chains) {
    const auto [shortest, longest] = std::minmax_element(
        chains.begin(), chains.end(), [](const ReportJson& a, const ReportJson& b) { return a["bones"] < b["bones"]; });
    const size_t least = (*shortest)["bones"], most = (*longest)["bones"];
    out << "The skeleton has " << counted(chains.size(), "chain", "chains") << " of "
        << (least < most ? text(least, " to ") : "") << counted(most, "bone", "bones") << ".\n";
}

/// A line or a table for each of a bake's options that has figures of its own.
void print_bake_options(std::ostream& out, const ReportJson& json, const Arguments& arguments) {
    if (json.contains("chains")) print_chains(out, json["chains"]);
    if (json.contains("max_gap")) print_growth(out, json["max_gap"]["curve"]);
    for (const auto& mesh : json.value("targets", ReportJson::array()))
        out << "Target " << mesh["name"].get<std::string>() << ": " << counted(mesh["bones"], "bone", "bones") << ", "
            << mesh["influences"] << " per vertex, " << worst_and_typical(mesh);
    if (json.contains("loop")) print_loops(out, json, arguments);
    if (json.contains("key_reduction")) {
        const size_t before = json["key_reduction"]["keys_before"], left = json["key_reduction"]["keys"];
        out << "Dropped " << before - left << " of " << counted(before, "key", "keys") << ".\n";
    }
    if (json.contains("pinned"))
        out << "The pinned vertices stay within " << mm_text(json["pinned"]["worst_mm"]) << ".\n";
    if (json.contains("mixes"))
        out << "On " << json["mixes"]["count"] << " mixes of the " << counted(json["shapes"].size(), "shape", "shapes")
            << ": " << worst_and_typical(json["mixes"]);
    if (json.contains("garment")) print_garment(out, json["garment"]);
}

} // namespace

std::string report_json(const bw_report* report) {
    const std::vector<std::string> notes = notes_of(report);
    if (notes.empty()) return library_json(report);
    auto json = ReportJson::parse(library_json(report));
    json["notes"] = notes;
    return json.dump(2, ' ', false, ReportJson::error_handler_t::replace) + "\n";
}

bool is_above_limit(const bw_report* report) {
    for (size_t i = 0, count = io::get<bw_figures>(bw_report_get_figures, report).note_count; i < count; ++i)
        if (io::get<bw_message>(bw_report_get_note, report, i).code == std::string_view("worst_gap_above_limit"))
            return true;
    return false;
}

void print_summary(const bw_report* report, const Arguments& arguments, const std::filesystem::path& driver_table) {
    const Command command = arguments.command;
    const bool solved = command != Command::measure && command != Command::list_joints;
    const char* baseline_name = command == Command::bake     ? "    quick method"
                                : command == Command::budget ? "    Limit Total"
                                                             : "    plain skinning";
    const auto json = ReportJson::parse(library_json(report));
    const auto figures = io::get<bw_figures>(bw_report_get_figures, report);
    const auto gaps = io::get<bw_gaps>(bw_report_get_gaps, report);
    const bw_gaps other = solved ? io::get<bw_gaps>(bw_report_get_baseline, report) : bw_gaps{};

    std::ostringstream out;
    out << (command == Command::list_joints ? arguments.sources.front() : arguments.result) << ": "
        << counted(gaps.vertex_count, "vertex", "vertices") << ", " << counted(gaps.frame_count, "frame", "frames")
        << ", " << counted(figures.bones, "bone", "bones") << ", " << figures.influences << " per vertex";
    if (solved) out << ", solved in " << std::fixed << std::setprecision(3) << figures.solve_seconds << " s";
    if (json.contains("gpu")) out << ", on " << json["gpu"]["name"].get<std::string>();
    out << "\n";

    const GapColumn ours(gaps.worst_mm), theirs(other.worst_mm);
    const auto row = [&](const char* name, double mm, double baseline_mm) {
        out << "  " << name << ours.cell(mm) << (solved ? baseline_name + theirs.cell(baseline_mm) : "") << "\n";
    };
    const std::string clip = json["clips"].size() > 1 ? " of " + json["worst_clip"].get<std::string>() : "";
    row("Worst gap  ", gaps.worst_mm, other.worst_mm);
    row("Typical gap", gaps.typical_mm, other.typical_mm);
    row("RMS gap    ", gaps.rms_mm, other.rms_mm);
    out << "The worst gap is on frame " << gaps.worst_frame << clip << ", at vertex " << gaps.worst_vertex << ".\n";
    if (figures.smoothing > 0)
        out << "Delta Mush has " << counted(figures.smoothing, "iteration", "iterations") << " of smoothing.\n";
    print_shading(out, report);
    const auto list = [&](const char* field, const char* words) {
        auto names = json.value(field, std::vector<std::string>());
        std::erase(names, ""); // glTF lets a bone have no name
        if (!names.empty()) out << words << listed(names) << ".\n";
    };
    list("rig_bones", "It also follows the rig's ");
    list("helper_bones", "These helper bones are new: ");
    if (json.contains("driven")) out << "Moved by their drivers: " << worst_and_typical(json["driven"]);
    list("removed_bones", "These no longer deform: ");
    print_bake_options(out, json, arguments);
    if (command == Command::bake) print_cost(out, report);
    if (command == Command::correct) print_shape_keys(out, report, driver_table);
    else if (!driver_table.empty()) out << "The driver table is " << driver_table.string() << ".\n";
    if (command == Command::list_joints) print_joints(out, report, figures.joints);
    print_output(out.str());
    for (const std::string& note : notes_of(report)) print_note(note);
}

std::string drive_summary(const bw_model* driven, const Arguments& arguments) {
    const io::DriversHandle drivers = io::drivers_of(driven);
    const auto info = io::get<bw_drivers_info>(bw_drivers_get_info, drivers.get());
    const std::vector<std::string> clips = io::clip_names(driven);
    std::vector<std::string> keyed;
    if (info.keys > 0 || info.garments + info.helpers == 0)
        keyed.push_back("the amounts of " + counted(info.keys, "key", "keys"));
    if (info.helpers > 0) keyed.push_back(counted(info.helpers, "helper bone", "helper bones"));
    if (info.garments > 0) keyed.push_back(counted(info.garments, "garment", "garments"));

    std::string summary = text(arguments.result, ": ", listed(keyed), ", in ", listed(clips), "\n");
    for (size_t index = 0; index < info.garments; ++index) {
        const auto garment = io::get<bw_bone_driver>(bw_drivers_get_garment, drivers.get(), index);
        std::vector<std::string> solved(garment.simulated, garment.simulated + garment.simulated_count);
        std::erase_if(solved, [&](const std::string& clip) { return std::ranges::count(clips, clip) == 0; });
        summary += text("The garment \"", garment.name, "\" is keyed by its driver in ",
                        counted(clips.size() - solved.size(), "clip", "clips"),
                        solved.empty() ? "" : ", and keeps its solved keys in " + listed(solved), ".\n");
    }
    return summary;
}

} // namespace bw::cli
