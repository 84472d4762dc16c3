#include "terminal.hpp"

#include <atomic>
#include <csignal>
#include <cstdio>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

#include "io/error.hpp"

namespace bw::cli {
namespace {

constexpr size_t bar_width = 30;
constexpr int line_width = 60;
constexpr std::chrono::milliseconds between_drawings{50};

std::atomic<bool> interrupted{false};

extern "C" void on_interrupt(int /*signal*/) { interrupted = true; }

} // namespace

void catch_interrupts() {
    std::signal(SIGINT, on_interrupt);
    std::signal(SIGTERM, on_interrupt);
#ifdef SIGHUP
    if (std::signal(SIGHUP, on_interrupt) == SIG_IGN) std::signal(SIGHUP, SIG_IGN); // as under nohup
#endif
#ifdef SIGXFSZ
    std::signal(SIGXFSZ, SIG_IGN); // a limit on the size of files then fails the write, as a full disk does
#endif
}

void stop_if_interrupted() {
    if (interrupted) throw io::Cancelled();
}

void print_note(const std::string& note) {
    if (isatty(fileno(stderr)) != 0) std::fprintf(stderr, "\r%*s\r", line_width, "");
    std::fprintf(stderr, "Note: %s\n", note.c_str());
}

ProgressBar::ProgressBar(const bw_run_options& run) : run_(run), visible_(isatty(fileno(stderr)) != 0) {
    run_.progress_user = this;
    run_.progress = [](void* bar, const char* stage, double done) {
        static_cast<ProgressBar*>(bar)->draw(stage, done);
        return int32_t(!interrupted);
    };
}

ProgressBar::~ProgressBar() {
    if (visible_) std::fprintf(stderr, "\r%*s\r", line_width, "");
}

void ProgressBar::draw(const char* stage, double done) {
    const auto now = std::chrono::steady_clock::now();
    if (!visible_ || now < next_drawing_) return;
    next_drawing_ = now + between_drawings;
    std::string bar(size_t(done * bar_width), '#');
    bar.resize(bar_width, '.');
    std::fprintf(stderr, "\r[%s] %3.0f%%  %-18s", bar.c_str(), 100 * done, stage);
}

} // namespace bw::cli
