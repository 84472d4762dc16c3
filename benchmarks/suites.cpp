#include "suites.hpp"

#include <cmath>
#include <cstdio>
#include <fstream>
#include <iomanip>
#include <tuple>

#include <unistd.h>

#include "cpu/dispatch.hpp"
#include "io/error.hpp"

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

Json speedups(const Json& cases, const std::string& mode) {
    double logs = 0, count = 0, least = INFINITY;
    for (const Json& row : cases) {
        if (row["baselines"]["dem_bones"]["bones_used"] == 1) continue; // the peer gave up there, and so was quick
        const double speedup = row["modes"][mode]["speedup"];
        logs += std::log(speedup);
        least = std::min(least, speedup);
        ++count;
    }
    std::printf("%-10s %6.1f times the peer's speed as a geometric mean, and at least %.1f\n", mode.c_str(),
                std::exp(logs / count), least);
    return {{"geometric_mean", std::exp(logs / count)}, {"least", least}};
}

} // namespace

Json baseline_suite(const fs::path& baselines, const std::string& peer, const Settings& settings) {
    std::ifstream file(baselines);
    bw::io::require(file.good(), baselines.string(), " cannot be opened");
    print_header("against the peer: RMS, tuned RMS, speed");

    Json result{{"cases", Json::array()}};
    for (const Json& entry : Json::parse(file)) {
        const Case which{baselines.parent_path() / entry["file"].get<std::string>(), entry["bones"]};
        Json row{{"name", which.file.stem().string()}, {"baselines", entry}};
        const double peer_seconds = peer.empty() ? 0 : time_peer(peer, which, settings);
        if (!peer.empty()) row["peer_seconds"] = peer_seconds;
        for (const auto& [mode, mode_settings] : modes_of(settings)) {
            Json& figures = row["modes"][mode] = time_bake(which, mode_settings);
            std::string against =
                bw::text(std::fixed, std::setprecision(2), ratio_of(figures, entry["dem_bones"], "rms_mm"), "  ",
                         ratio_of(figures, entry["dem_bones_tuned"], "rms_mm"));
            if (!peer.empty()) {
                const double speedup = figures["speedup"] = peer_seconds / figures["solve_seconds"].get<double>();
                against += bw::text(std::fixed, std::setprecision(1), std::setw(8), speedup, " x");
            }
            print_row(mode == "normal" ? which.file.stem().string() : "  " + mode, figures, against);
        }
        result["cases"].push_back(row);
    }
    if (!peer.empty())
        for (const auto& [mode, unused] : modes_of(settings))
            result["speedups"][mode] = speedups(result["cases"], mode);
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
    return result;
}

Json command_suite(const fs::path& program, const fs::path& data, const Settings& settings) {
    const fs::path stem = fs::temp_directory_path() / bw::text("bonewright-bench-", getpid());
    const fs::path model = stem.string() + ".glb", report = stem.string() + ".json";
    const std::string character = shell_word(data / "characters/mannequin.glb");
    const std::pair<const char*, std::string> commands[] = {
        {"bake skirt.npz", "bake --engine unity " + shell_word(data / "simulations/skirt.npz")},
        {"bake on the mannequin",
         "bake --clips Walk_Loop --rig " + character + " " + shell_word(data / "simulations/skirt_walk.npz")},
        {"budget, all 44 clips", "budget --influences 2 " + character}};

    Json result;
    std::printf("\n%-26s %8s %8s\n", "seconds", "command", "solve");
    for (const auto& [name, arguments] : commands) {
        double whole = INFINITY, solve = 0;
        for (int run = 0; run < settings.runs; ++run) {
            const double seconds =
                time_command(bw::text(shell_word(program), " ", arguments, " --force --threads ", settings.threads,
                                      " --device ", settings.device == BW_DEVICE_CUDA ? "cuda" : "cpu", " -o ",
                                      shell_word(model), " --report ", shell_word(report), " 2>&1"));
            if (seconds < whole)
                std::tie(whole, solve) =
                    std::pair(seconds, Json::parse(std::ifstream(report))["solve_seconds"].get<double>());
        }
        std::printf("%-26s %8.3f %8.3f\n", name, whole, solve);
        result[name] = {{"command_seconds", whole}, {"solve_seconds", solve}};
    }
    fs::remove(model);
    fs::remove(report);
    return result;
}

} // namespace bench
