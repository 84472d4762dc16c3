// The two sizes at which the CUDA backend has a target, on the card and on the CPU.
#include <cstdio>

#include "suites.hpp"

namespace bench {
namespace {

struct Target {
    const char* name;
    Case which;
    double seconds; ///< on an H100
};

void print_row(const char* name, const Json& figures) {
    const auto of = [&](const char* key) { return figures.at(key).get<double>(); };
    std::printf("%-20s %6s %8.0f %6.0f %5.0f %8.3f %8.4f %8.3f\n", name,
                figures.at("device").get<std::string>().c_str(), of("vertices"), of("frames"), of("bones"),
                of("rms_mm"), of("solve_seconds"), of("job_seconds"));
    std::fflush(stdout);
}

} // namespace

Json gpu_suite(const std::filesystem::path& example, const Settings& settings) {
    const Target targets[] = {{"30,000 vertices", {example, 32, 5, 100, 0.88}, 0.05},
                              {"3 million vertices", {example, 16, 48, 48}, 1}};
    std::printf("\n%-20s %6s %8s %6s %5s %8s %8s %8s\n", "", "device", "vertices", "frames", "bones", "RMS mm",
                "solve s", "job s");
    Json result;
    for (const auto& [name, which, seconds] : targets) {
        result[name]["target_seconds"] = seconds;
        for (const bw_device device : {BW_DEVICE_CUDA, BW_DEVICE_CPU}) {
            Settings on = settings;
            on.device = device;
            on.warm_up = device == BW_DEVICE_CUDA;
            const Json figures = time_bake(which, on);
            print_row(name, result[name][figures.at("device").get<std::string>()] = figures);
        }
    }
    return result;
}

} // namespace bench
