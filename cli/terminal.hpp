// The progress bar, and Ctrl-C.
#pragma once

#include <chrono>
#include <string>

#include "bonewright/bonewright.h"

namespace bw::cli {

/// From here on, Ctrl-C, a request to terminate and a terminal that closes are only recorded.
void catch_interrupts();

/// Throws `Cancelled` if one of those has come.
void stop_if_interrupted();

/// On stderr, over the progress bar if there is one.
void print_note(const std::string& note);

/// Draws on stderr, if that is a terminal, and erases itself at the end. It cancels the job on Ctrl-C.
class ProgressBar {
public:
    explicit ProgressBar(const bw_run_options& run);
    ~ProgressBar();
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;

    /// Those that it was made with, and its own callback.
    [[nodiscard]] const bw_run_options* run_options() const { return &run_; }

private:
    void draw(const char* stage, double done);

    bw_run_options run_;
    bool visible_;
    std::chrono::steady_clock::time_point next_drawing_;
};

} // namespace bw::cli
