#include "program.hpp"

#include <fstream>

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include "core/stopwatch.hpp"
#include "io/error.hpp"

extern char** environ; // NOLINT(readability-redundant-declaration): not every unistd.h has it

namespace bench {
namespace {

namespace fs = std::filesystem;

/// Without a shell, whose start would count.
Json run_once(Words words, const fs::path& result) {
    const fs::path report = fs::path(result).replace_extension(".report.json"),
                   log = fs::path(result).replace_extension(".log");
    fs::remove(result); // freeing a large file takes time
    words = words + Words{"-o", result, "--report", report, "--force"};
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&streams, STDOUT_FILENO, STDERR_FILENO);

    const bw::Stopwatch stopwatch;
    pid_t child = 0;
    const int failure = posix_spawn(&child, arguments[0], &streams, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&streams);
    bw::io::require(failure == 0, "cannot run ", words[0]);
    const std::optional<double> peak_mb = wait_for_peak_mb(child);
    const double seconds = stopwatch.seconds();
    if (!peak_mb) throw std::runtime_error(bw::text(words[0], " failed: ", std::ifstream(log).rdbuf()));

    Json figures = figures_of(Json::parse(std::ifstream(report)));
    figures["command_seconds"] = seconds;
    figures["peak_mb"] = *peak_mb;
    return figures;
}

} // namespace

Words operator+(Words first, const Words& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

Json time_program(const Words& command, const fs::path& result, const Settings& settings) {
    const Words all = command + Words{"--threads", std::to_string(settings.threads), "--device",
                                      settings.device == BW_DEVICE_CUDA ? "cuda" : "cpu"};
    const auto keep_faster = [&](Json& best, const fs::path& program) {
        const Json figures = run_once(Words{program} + all, result);
        if (best.is_null() || figures["command_seconds"] < best["command_seconds"]) best = figures;
    };
    Json best, other;
    for (int run = 0; run < settings.runs; ++run) {
        if (!settings.other_program.empty()) keep_faster(other, settings.other_program);
        keep_faster(best, settings.program);
    }
    if (!other.is_null())
        best["other"] = {{"command_seconds", other["command_seconds"]}, {"peak_mb", other["peak_mb"]}};
    return best;
}

} // namespace bench
