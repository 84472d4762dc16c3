#include "run.hpp"

#include <cstdio>
#include <iostream>
#include <iterator>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/stopwatch.hpp"
#include "io/library.hpp"
#include "stages.hpp"

namespace bench {
namespace {

using namespace bw::io;

constexpr double megabyte = 1 << 20;
#ifdef __APPLE__
constexpr double rusage_unit = 1;
#else
constexpr double rusage_unit = 1024;
#endif

std::string read_all(FILE* stream) {
    std::string all;
    for (int c = 0; (c = std::fgetc(stream)) != EOF;) all += char(c);
    return all;
}

std::string output_of(const std::string& command) {
    FILE* stream = popen(command.c_str(), "r");
    require(stream != nullptr, "cannot run ", command);
    std::string output = read_all(stream);
    require(pclose(stream) == 0, "this failed: ", command);
    return output;
}

std::string shell_word(const std::filesystem::path& word) {
    std::string result = "'";
    for (const char c : word.string()) result += c == '\'' ? "'\\''" : std::string(1, c);
    return result + "'";
}

Json bake_once(const Case& which, const Settings& settings) {
    bw_solve_options solve;
    bw_default_solve_options(&solve, sizeof solve);
    solve.bones = int32_t(which.bones);
    solve.quality = settings.quality;
    bw_run_options run = run_options(settings);

    Cache cache = load(which);
    const bw_problem_size size{sizeof size, cache.vertices, cache.triangles.size(), cache.frames(), 0};
    uint64_t estimate = 0;
    call(bw_estimate_bake, &size, &solve, nullptr, &run, &estimate);

    const ProblemHandle problem = problem_of(cache);
    StageTimer timer(run);
    Json figures = time_job([&](bw_model** model, bw_report** report) {
        call(bw_bake, problem.get(), &solve, nullptr, &run, model, report);
    });
    figures["stages"] = timer.seconds();
    figures["frames_mb"] = double(cache.positions.size() * sizeof(bw::Vec3f)) / megabyte;
    figures["estimate_mb"] = double(estimate) / megabyte;
    return figures;
}

} // namespace

ProblemHandle problem_of(Cache& cache) {
    const std::vector<uint32_t> triangles = std::move(cache.triangles);
    const bw_faces faces{triangles.data(), triangles.size(), nullptr, triangles.size() / 3};
    auto problem = make<ProblemHandle>(bw_problem_create, cache.vertices, &faces);
    const bw_vectors rest{cache.rest.data(), cache.rest.size(), 0, BW_FLOAT};
    if (rest.count > 0) call(bw_problem_set_rest, problem.get(), &rest, nullptr);
    call(bw_problem_add_clip, problem.get(), "Clip", 30.0);
    for (size_t frame = 0; frame < cache.frames(); ++frame) {
        const bw_vectors positions{&cache.positions[frame * cache.vertices], cache.vertices, 0, BW_FLOAT};
        call(bw_problem_borrow_frame, problem.get(), &positions);
    }
    return problem;
}

bw_run_options run_options(const Settings& settings) {
    bw_run_options run;
    bw_default_run_options(&run, sizeof run);
    run.threads = settings.threads;
    run.simd = settings.simd.c_str();
    run.device = settings.device;
    run.cuda_module = settings.cuda_module.c_str();
    return run;
}

Json figures_of(Json report) {
    for (const char* unwanted : {"format", "version", "tool", "clips", "bounds", "notes"}) report.erase(unwanted);
    return report;
}

Json time_job(const std::function<void(bw_model**, bw_report**)>& job) {
    bw_model* model = nullptr;
    bw_report* report = nullptr;
    const bw::Stopwatch stopwatch;
    job(&model, &report);
    const double seconds = stopwatch.seconds();
    const ModelHandle owned_model(model);
    const ReportHandle owned_report(report);
    const char* text = nullptr;
    call(bw_report_get_json, report, &text);

    Json figures = figures_of(Json::parse(text));
    figures["job_seconds"] = seconds;
    return figures;
}

std::optional<double> wait_for_peak_mb(pid_t child) {
    int status = 0;
    rusage usage{};
    if (wait4(child, &status, 0, &usage) != child || status != 0) return std::nullopt;
    return double(usage.ru_maxrss) * rusage_unit / megabyte;
}

Json isolated(const std::function<Json()>& work) {
    int ends[2];
    std::cout.flush();
    require(pipe(ends) == 0, "cannot make a pipe");
    const pid_t child = fork();
    require(child >= 0, "cannot start a process");
    if (child == 0) {
        try {
            FILE* out = fdopen(ends[1], "w");
            std::fputs(work().dump().c_str(), out);
            _exit(std::fclose(out));
        } catch (const std::exception& error) {
            std::cerr << error.what() << "\n";
            _exit(1);
        }
    }
    close(ends[1]);
    const std::unique_ptr<FILE, int (*)(FILE*)> in(fdopen(ends[0], "r"), std::fclose);
    const std::string output = read_all(in.get());
    const std::optional<double> peak_mb = wait_for_peak_mb(child);
    if (!peak_mb) throw std::runtime_error("a case failed");
    Json result = Json::parse(output);
    result["peak_mb"] = *peak_mb;
    return result;
}

Json best_of(int runs, const std::function<Json()>& work) {
    Json best;
    for (int run = 0; run < runs; ++run) {
        const Json result = isolated(work);
        if (run == 0 || result["solve_seconds"] < best["solve_seconds"]) best = result;
    }
    return best;
}

Json time_bake(const Case& which, const Settings& settings) {
    return best_of(settings.runs, [&] { return bake_once(which, settings); });
}

double time_peer(const std::string& command, const Case& which, const Settings& settings) {
    double best = INFINITY;
    for (const uint32_t threads : {settings.threads, 1U}) {
        for (int run = 0; run < settings.runs; ++run) {
            std::istringstream output(output_of(bw::text("export OMP_NUM_THREADS=", threads, "; ", command, " ",
                                                         shell_word(which.file), " ", which.bones)));
            const std::vector<std::string> words(std::istream_iterator<std::string>(output), {});
            require(!words.empty(), "the peer printed nothing");
            const double seconds = std::stod(words.back());
            best = std::min(best, seconds);
            if (threads == 1 && seconds > 1.3 * best) break; // one thread only wins where several spin
        }
    }
    return best;
}

} // namespace bench
