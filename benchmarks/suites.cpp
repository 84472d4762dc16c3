#include "suites.hpp"

#include <cmath>
#include <cstdio>
#include <fstream>
#include <future>
#include <iomanip>

#include "cpu/dispatch.hpp"
#include "io/error.hpp"
#include "io/files/temporary.hpp"
#include "program.hpp"
#include "stages.hpp"

namespace bench {
namespace {

namespace fs = std::filesystem;

void print_header(const char* last) {
    std::printf("\n%-26s %8s %6s %5s %8s %8s %8s %6s %7s %7s %8s %7s %7s  %s\n", "", "vertices", "frames", "bones",
                "worst", "typical", "RMS mm", "facet", "shading", "stretch", "seconds", "peak MB", "planned", last);
}

void print_row(const std::string& name, const Json& figures, const std::string& last = "") {
    const auto of = [&](const char* key) { return figures.at(key).get<double>(); };
    std::printf("%-26s %8.0f %6.0f %5.0f %8.2f %8.2f %8.3f %6.2f %7.2f %7.2f %8.4f %7.0f %7.0f  %s\n", name.c_str(),
                of("vertices"), of("frames"), of("bones"), of("worst_mm"), of("typical_mm"), of("rms_mm"),
                of("facet_deg"), of("shading_deg"), of("rest_stretch"), of("solve_seconds"), of("peak_mb"),
                of("estimate_mb"), last.c_str());
    std::fflush(stdout);
}

double ratio_of(const Json& a, const Json& b, const char* key) {
    return a.at(key).get<double>() / b.at(key).get<double>();
}

std::vector<std::pair<std::string, Settings>> modes_of(const Settings& settings) {
    std::vector<std::pair<std::string, Settings>> modes{
        {"normal", settings}, {"fast", settings}, {"best", settings}, {"one thread", settings}};
    modes[1].second.quality = BW_QUALITY_FAST;
    modes[2].second.quality = BW_QUALITY_BEST;
    modes[3].second.threads = 1;
    if (std::string(bw::cpu::choose_kernels(settings.simd).name) == "avx512")
        modes.emplace_back("avx2", settings).second.simd = "avx2";
    return modes;
}

/// `seconds` points to the time in a case's row that is set against the peer's.
Json speedups(const Json& cases, const std::string& name, const std::string& seconds) {
    double logs = 0, count = 0, least = INFINITY;
    for (const Json& row : cases) {
        if (row["baselines"]["dem_bones"]["bones_used"] == 1) continue; // the peer gave up there, and so was quick
        const double speedup = row["peer_seconds"].get<double>() / row.at(Json::json_pointer(seconds)).get<double>();
        logs += std::log(speedup);
        least = std::min(least, speedup);
        ++count;
    }
    std::printf("%-20s %6.1f times the peer's speed as a geometric mean, and at least %.1f\n", name.c_str(),
                std::exp(logs / count), least);
    return {{"geometric_mean", std::exp(logs / count)}, {"least", least}};
}

/// The stages are those of the library's job. What the whole command takes beyond that is its files and its start.
void print_stages(const Json& cases) {
    std::printf("\n%-20s %13s", "milliseconds", "whole command");
    for (const char* stage : stage_names) std::printf(" %13s", stage);
    std::printf(" %13s\n", "files, start");
    for (const Json& row : cases) {
        const Json& job = row["modes"]["normal"];
        const double whole = row["command"]["command_seconds"];
        std::printf("%-16s %3d %13.1f", row["name"].get<std::string>().c_str(), row["baselines"]["bones"].get<int>(),
                    1000 * whole);
        for (const char* stage : stage_names) std::printf(" %13.1f", 1000 * job["stages"][stage].get<double>());
        std::printf(" %13.1f\n", 1000 * (whole - job["job_seconds"].get<double>()));
    }
    std::printf("\n");
}

} // namespace

Json baseline_suite(const fs::path& baselines, const std::string& peer, const Settings& settings) {
    std::ifstream file(baselines);
    bw::io::require(file.good(), baselines.string(), " cannot be opened");
    print_header("against the peer: RMS, tuned RMS, speed");

    const bw::io::TemporaryFolder folder;
    Json result{{"cases", Json::array()}};
    for (const Json& entry : Json::parse(file)) {
        const Case which{baselines.parent_path() / entry["file"].get<std::string>(), entry["bones"]};
        Json row{{"name", which.file.stem().string()}, {"baselines", entry}};
        const double peer_seconds = peer.empty() ? 0 : time_peer(peer, which, settings);
        if (!peer.empty()) row["peer_seconds"] = peer_seconds;
        row["command"] = time_program({"bake", which.file, "--bones", std::to_string(which.bones)},
                                      folder.path() / "result.glb", settings);
        for (const auto& [mode, mode_settings] : modes_of(settings)) {
            Json& figures = row["modes"][mode] = time_bake(which, mode_settings);
            std::string against =
                bw::text(std::fixed, std::setprecision(2), ratio_of(figures, entry["dem_bones"], "rms_mm"), "  ",
                         ratio_of(figures, entry["dem_bones_tuned"], "rms_mm"));
            if (!peer.empty()) {
                const double speedup = peer_seconds / figures["solve_seconds"].get<double>();
                against += bw::text(std::fixed, std::setprecision(1), std::setw(8), speedup, " x");
            }
            print_row(mode == "normal" ? which.file.stem().string() : "  " + mode, figures, against);
        }
        result["cases"].push_back(row);
    }
    print_stages(result["cases"]);
    if (peer.empty()) return result;
    result["speedups"]["command"] = speedups(result["cases"], "whole command", "/command/command_seconds");
    for (const auto& [mode, unused] : modes_of(settings))
        result["speedups"][mode] = speedups(result["cases"], "solve, " + mode, "/modes/" + mode + "/solve_seconds");
    return result;
}

Json scale_suite(const fs::path& simulations, const Settings& settings) {
    const fs::path cape = simulations / "cape.npz", jelly = simulations / "jelly.npz";
    Settings alone = settings;
    alone.threads = 1;
    print_header("against the row above: time, memory");

    Json result;
    const auto run = [&](const std::string& name, const Case& which, const Settings& with, bool compare) {
        const Json figures = time_bake(which, with);
        const std::string against =
            !compare ? ""
                     : bw::text(std::fixed, std::setprecision(2), ratio_of(figures, result.back(), "solve_seconds"),
                                "  ", ratio_of(figures, result.back(), "peak_mb"));
        print_row(name, result[name] = figures, against);
    };
    run("cape, subdivided", {cape, 16, 6, 48}, settings, false);
    run("10 x the vertices", {cape, 16, 19, 48}, settings, true);
    run("cape, short", {cape, 16, 3, 48}, settings, false);
    run("10 x the frames", {cape, 16, 3, 480}, settings, true);
    run("jelly, 32 bones", {jelly, 32, 2}, settings, false);
    run("jelly, 256 bones", {jelly, 256, 2}, settings, true);
    run("jelly, 256, one thread", {jelly, 256, 2}, alone, true);
    run("3 million vertices", {cape, 16, 32, 48}, settings, false);
    run("3 million, one thread", {cape, 16, 32, 48}, alone, true);
    // Two jobs that share nothing show how much the machine itself slows a core while another is busy.
    std::future<Json> second_job = std::async(std::launch::async, time_bake, Case{cape, 16, 32, 48}, alone);
    run("  beside a second such job", {cape, 16, 32, 48}, alone, true);
    second_job.get();
    return result;
}

} // namespace bench
