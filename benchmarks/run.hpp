#pragma once

#include <functional>
#include <optional>
#include <string>

#include <sys/types.h>

#include <nlohmann/json.hpp>

#include "bonewright/bonewright.h"
#include "cases.hpp"
#include "io/library.hpp"

namespace bench {

using Json = nlohmann::ordered_json;

struct Settings {
    uint32_t threads = 2;
    int runs = 3;
    std::string simd;
    bw_quality quality = BW_QUALITY_NORMAL;
    bw_device device = BW_DEVICE_CPU;
    std::string cuda_module;
    std::filesystem::path program;
    std::filesystem::path other_program; ///< may be empty; else whole commands are also timed with it
};

/// The cache keeps its frames, which the problem borrows.
bw::io::ProblemHandle problem_of(Cache& cache);

/// They point into the settings.
bw_run_options run_options(const Settings& settings);

/// The figures of a report, without its long lists.
Json figures_of(Json report);

/// The figures of the job's report, with its `job_seconds`.
Json time_job(const std::function<void(bw_model**, bw_report**)>& job);

/// Waits for a process to end. Empty if it failed.
std::optional<double> wait_for_peak_mb(pid_t child);

/// Runs `work` in a process of its own, and adds that process's `peak_mb` to what it returns.
Json isolated(const std::function<Json()>& work);

/// The isolated run with the least `solve_seconds`.
Json best_of(int runs, const std::function<Json()>& work);

/// The report's figures, with the best `solve_seconds` of the runs, `job_seconds` (with the measure), its `stages`,
/// `frames_mb`, `estimate_mb` and `peak_mb`.
Json time_bake(const Case& which, const Settings& settings);

/// The best seconds that `command CACHE BONES` prints as its last word, on that many threads or on one.
double time_peer(const std::string& command, const Case& which, const Settings& settings);

} // namespace bench
