// Each stage of a bake on the card, beside the CPU and beside the time that its data needs to move.
#include <array>
#include <cstdio>
#include <iomanip>

#include "core/stopwatch.hpp"
#include "cuda/host/module.hpp"
#include "stages.hpp"
#include "suites.hpp"

namespace bench {
namespace {

using namespace bw::io;

/// In bytes a second.
struct Rates {
    double bus, memory;
};

Rates measure_rates(const std::string& module_file) {
    constexpr int repeats = 16;
    const bw::cuda::Module module(module_file);
    const bw_cuda_table& table = module.table();
    static_cast<void>(module.count_cards());
    bw_cuda_session* session = nullptr;
    bw_cuda_room room{};
    bw::cuda::call(table.open, 0, &session, &room);
    const size_t bytes = std::clamp<size_t>(room.free_bytes / 128, room.staging_bytes, 512 << 20); // beyond the caches
    void* memory = nullptr;
    bw::cuda::call(table.allocate, session, bytes, &memory);
    const auto rate_of = [&](size_t size, const std::function<void()>& move) {
        move();
        bw::cuda::call(table.wait, session);
        const bw::Stopwatch stopwatch;
        for (int i = 0; i < repeats; ++i) move();
        bw::cuda::call(table.wait, session);
        return repeats * double(size) / stopwatch.seconds();
    };
    const Rates rates{rate_of(room.staging_bytes,
                              [&] { bw::cuda::call(table.upload, session, memory, room.staging, room.staging_bytes); }),
                      rate_of(bytes, [&] { bw::cuda::call(table.zero, session, memory, bytes); })};
    bw::cuda::call(table.release_memory, session, memory);
    table.close(session);
    return rates;
}

/// The time to move what each stage must: the frames go up once and are read once by each stage over the whole mesh,
/// the faces go up, and the solved mesh comes down. The two stages on a sample move next to nothing.
Json floors_of(const Cache& cache, size_t corners, const Rates& rates) {
    constexpr double solved_bytes = 2 * sizeof(bw::Vec3f) + 4 * sizeof(bw_influence); // for each vertex
    const auto frames = double(cache.positions.size() * sizeof(bw::Vec3f)), vertices = double(cache.vertices);
    return {{"Reading", frames / rates.bus},
            {"Sampling", frames / rates.memory + double(corners * sizeof(uint32_t)) / rates.bus},
            {"Placing bones", 0},
            {"Solving", 0},
            {"Weighting", frames / rates.memory + vertices * solved_bytes / rates.bus},
            {"Measuring", frames / rates.memory + vertices * sizeof(float) / rates.bus}};
}

/// All the times are without the card's start-up.
Json bake_in_stages(const bw_problem* problem, uint32_t bones, Settings settings, bw_device device) {
    bw_solve_options solve;
    bw_default_solve_options(&solve, sizeof solve);
    solve.bones = int32_t(bones);
    settings.device = device;
    bw_run_options run = run_options(settings);
    StageTimer timer(run);

    const bw::ProcessorTime time;
    const Json report = time_job(
        [&](bw_model** model, bw_report** made) { call(bw_bake, problem, &solve, nullptr, &run, model, made); });
    const Json gpu = report.value("gpu", Json::object());
    const double startup = gpu.value("startup_seconds", 0.0);
    Json stages = timer.seconds();
    stages[stage_names[0]] = stages[stage_names[0]].get<double>() - startup;
    return {{"seconds", report["job_seconds"].get<double>() - startup},
            {"processor_seconds", time.seconds()},
            {"stages", stages},
            {"rms_mm", report["rms_mm"]},
            {"gpu", gpu}};
}

/// The first bake of a process loads NVIDIA's libraries, so it is told apart.
Json compare_devices(const Case& which, const Settings& settings) {
    Cache cache = load(which);
    const size_t corners = cache.triangles.size();
    const ProblemHandle problem = problem_of(cache);
    const auto best_on = [&](bw_device device, int runs) {
        Json best;
        for (int run = 0; run < runs; ++run) {
            const Json figures = bake_in_stages(problem.get(), which.bones, settings, device);
            if (run == 0 || figures["seconds"] < best["seconds"]) best = figures;
        }
        return best;
    };
    Json result{{"vertices", cache.vertices}, {"frames", cache.frames()}, {"bones", which.bones}};
    result["first_on_cuda"] = best_on(BW_DEVICE_CUDA, 1);
    result["cuda"] = best_on(BW_DEVICE_CUDA, settings.runs);
    result["cpu"] = best_on(BW_DEVICE_CPU, settings.runs);
    const Rates rates = measure_rates(settings.cuda_module);
    result["rates"] = {{"bus", rates.bus}, {"memory", rates.memory}};
    result["floors"] = floors_of(cache, corners, rates);
    return result;
}

/// In Markdown, with three columns for each size.
void print_table(const Json& sizes, uint32_t threads) {
    const auto print_row = [&](const char* name, const auto& cells) {
        std::printf("| %s |", name);
        for (const Json& size : sizes)
            for (const std::string& cell : cells(size)) std::printf(" %s |", cell.c_str());
        std::printf("\n");
    };
    using Cells = std::array<std::string, 3>;
    const auto ms = [](const Json& seconds) {
        const double value = 1000 * seconds.get<double>();
        return bw::text(std::fixed, std::setprecision(value < 10 ? 1 : 0), value);
    };
    const Json& any = sizes.back();
    std::printf("\n%s (bus %.0f GB/s, memory %.0f GB/s), beside %u threads:\n\n",
                any["cuda"]["gpu"]["name"].get<std::string>().c_str(), any["rates"]["bus"].get<double>() / 1e9,
                any["rates"]["memory"].get<double>() / 1e9, threads);
    print_row("Milliseconds", [](const Json& size) {
        return Cells{
            bw::text(size["vertices"], " vertices x ", size["frames"], " frames, ", size["bones"], " bones: card"),
            "CPU", "floor"};
    });
    print_row("---", [](const Json&) { return Cells{"--:", "--:", "--:"}; });
    for (const char* stage : stage_names) {
        print_row(stage, [&](const Json& size) {
            return Cells{ms(size["cuda"]["stages"][stage]), ms(size["cpu"]["stages"][stage]),
                         ms(size["floors"][stage])};
        });
    }
    print_row("**The whole job, without start-up**", [&](const Json& size) {
        double floor = 0;
        for (const Json& stage : size["floors"]) floor += stage.get<double>();
        return Cells{ms(size["cuda"]["seconds"]), ms(size["cpu"]["seconds"]), ms(floor)};
    });
    print_row("Start-up, in a later job",
              [&](const Json& size) { return Cells{ms(size["cuda"]["gpu"]["startup_seconds"])}; });
    print_row("The first job of a process, with start-up", [&](const Json& size) {
        const Json& first = size["first_on_cuda"];
        return Cells{ms(first["seconds"].get<double>() + first["gpu"]["startup_seconds"].get<double>())};
    });
    print_row("Processor time, outside the module", [&](const Json& size) {
        return Cells{ms(size["cuda"]["gpu"]["host_seconds"]), ms(size["cpu"]["processor_seconds"])};
    });
}

} // namespace

Json gpu_suite(const std::filesystem::path& example, bool tiny, const Settings& settings) {
    const std::vector<Case> cases =
        tiny ? std::vector<Case>{{example, 4}}
             : std::vector<Case>{{example, 32, 5, 100, 0.88}, {example, 16, 11, 48}, {example, 16, 48, 48}};
    Json sizes;
    for (const Case& which : cases) sizes.push_back(isolated([&] { return compare_devices(which, settings); }));
    print_table(sizes, settings.threads);
    return sizes;
}

} // namespace bench
