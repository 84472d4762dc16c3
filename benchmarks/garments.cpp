#include <algorithm>
#include <cstdio>

#include "core/stopwatch.hpp"
#include "io/driver_table.hpp"
#include "io/files/temporary.hpp"
#include "suites.hpp"
#include "wardrobe.hpp"

namespace bench {
namespace {

using namespace bw::io;
namespace fs = std::filesystem;

/// Of `bw_player_step` at 60 steps a second in a jog, where the legs touch the cloth most: the median over many loops.
double step_microseconds(const fs::path& file) {
    constexpr size_t steps = 55, loops = 401;
    Character character = open_character(file, {});
    load_drivers(character, driver_table_beside(file));
    const bw_model* model = character.model.get();
    const auto drivers = make<DriversHandle>(bw_model_get_drivers, model);
    const auto player =
        make<std::unique_ptr<bw_player, Destroy<bw_player_destroy>>>(bw_player_create, drivers.get(), model);

    const std::vector<std::string> names = clip_names(model);
    const int64_t jog = std::ranges::find(names, "Jog_Fwd_Loop") - names.begin();
    std::vector poses(steps, std::vector<double>(12 * get<bw_model_counts>(bw_model_get_counts, model).nodes));
    for (size_t i = 0; i < steps; ++i) call(bw_model_pose, model, jog, double(i) / 60, poses[i].data(), nullptr);
    std::vector<double> times(loops);
    for (double& time : times) {
        const bw::Stopwatch stopwatch;
        for (std::vector<double>& pose : poses)
            call(bw_player_step, player.get(), 1.0 / 60, nullptr, pose.data(), nullptr);
        time = stopwatch.seconds() / steps * 1e6;
    }
    std::ranges::sort(times);
    return times[loops / 2];
}

Json bake_garment(const fs::path& data, const std::string& garment, size_t clips, const Settings& settings) {
    const TemporaryFolder folder;
    const fs::path result = folder.path() / "dressed.glb";
    const Json report = time_program(garment_command(data, garment, clips, std::identity()), result, settings);
    double step = INFINITY;
    for (int run = 0; run < settings.runs; ++run) step = std::min(step, step_microseconds(result));
    return {{"command_seconds", report["command_seconds"]},
            {"fit_seconds", report.at("garment").at("fit_seconds")},
            {"step_microseconds", step},
            {"table_kb", double(fs::file_size(driver_table_beside(result))) / 1000}};
}

} // namespace

Json garment_suite(const fs::path& data, Settings settings) {
    settings.other_program.clear(); // it may have no drivers
    std::printf("\n%-22s %10s %8s %8s %9s\n", "garment, 32 bones", "command s", "fit s", "step us", "table kB");
    Json result;
    for (const std::string garment : {"skirt", "cape"}) {
        for (const size_t clips : {fitted_clips.size(), size_t(1)}) {
            const std::string name = bw::text(garment, ", ", clips, " simulated");
            const Json figures = result[name] = bake_garment(data, garment, clips, settings);
            const auto of = [&](const char* key) { return figures.at(key).get<double>(); };
            std::printf("%-22s %10.2f %8.2f %8.1f %9.0f\n", name.c_str(), of("command_seconds"), of("fit_seconds"),
                        of("step_microseconds"), of("table_kb"));
        }
    }
    return result;
}

} // namespace bench
