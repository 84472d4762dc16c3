#include <fstream>
#include <iostream>

#include <CLI/CLI.hpp>

#include "suites.hpp"

namespace bench {
namespace {

int run(int count, char** words) {
    std::string baselines = "../shared/baselines.json", example = "examples/skirt_walk.npz", device = "cpu", peer,
                json_file;
    std::vector<std::string> suites{"baselines"};
    Settings settings;
    bool tiny = false;

    CLI::App app("Bonewright's accuracy, time and memory. Run it with nothing else running.");
    app.option_defaults()->always_capture_default();
    app.add_option("suites", suites, "What to measure")
        ->check(
            CLI::IsMember({"baselines", "command", "correctives", "features", "garments", "scale", "gpu", "kernels"}));
    app.add_option("--baselines", baselines, "The list of cases, beside their data");
    app.add_option("--example", example, "The cache that the gpu suite enlarges");
    app.add_flag("--tiny", tiny, "The gpu suite does not enlarge it, as for an emulated card");
    app.add_option("--peer", peer,
                   "Times `COMMAND CACHE.npz BONES`, which prints its solve's seconds as its last word");
    app.add_option("--other-program", settings.other_program,
                   "Also times whole commands with this build, such as the last release");
    app.add_option("--threads", settings.threads, "For both sides")->check(CLI::PositiveNumber);
    app.add_option("--runs", settings.runs, "The best of this many counts")->check(CLI::PositiveNumber);
    app.add_option("--simd", settings.simd, "An instruction set other than the best here");
    app.add_option("--device", device, "Where to bake")->check(CLI::IsMember({"cpu", "cuda"}));
    app.add_option("--cuda-module", settings.cuda_module, "A CUDA backend other than the one beside the library");
    app.add_option("--json", json_file, "Also write the figures to this file");
    CLI11_PARSE(app, count, words);
    settings.device = device == "cuda" ? BW_DEVICE_CUDA : BW_DEVICE_CPU;

    const auto data = std::filesystem::path(baselines).parent_path() / "data";
    settings.program = std::filesystem::path(words[0]).replace_filename("bonewright");
    Json result;
    for (const std::string& suite : suites) {
        result[suite] = suite == "baselines"     ? baseline_suite(baselines, peer, settings)
                        : suite == "command"     ? command_suite(data, settings)
                        : suite == "correctives" ? corrective_suite(data / "characters", settings)
                        : suite == "features"    ? feature_suite(data, settings)
                        : suite == "garments"    ? garment_suite(data, settings)
                        : suite == "scale"       ? scale_suite(data / "simulations", settings)
                        : suite == "gpu"         ? gpu_suite(example, tiny, settings)
                                                 : kernel_suite(settings);
    }
    if (!json_file.empty() && !(std::ofstream(json_file) << result.dump(2) << std::endl))
        throw std::runtime_error(json_file + " cannot be written");
    return 0;
}

} // namespace
} // namespace bench

int main(int count, char** words) {
    try {
        return bench::run(count, words);
    } catch (const std::exception& error) {
        std::cerr << "bonewright-bench: " << error.what() << "\n";
        return 1;
    }
}
