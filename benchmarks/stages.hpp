#pragma once

#include <array>
#include <string>
#include <utility>

#include "core/stopwatch.hpp"
#include "run.hpp"

namespace bench {

/// A bake's stages, as its progress names them. A stage that is not listed counts as the one before it.
inline constexpr std::array stage_names{"Reading", "Sampling", "Placing bones", "Solving", "Weighting", "Measuring"};

/// Times the stages of the bake that is run with those options. Make it just before the bake.
class StageTimer {
public:
    explicit StageTimer(bw_run_options& run) {
        for (const char* name : stage_names) seconds_[name] = 0.0;
        run.progress_user = this;
        run.progress = [](void* timer, const char* stage, double /*done*/) {
            static_cast<StageTimer*>(timer)->enter(stage);
            return 1;
        };
    }
    StageTimer(const StageTimer&) = delete;
    StageTimer& operator=(const StageTimer&) = delete;

    [[nodiscard]] const Json& seconds() const { return seconds_; }

private:
    void enter(const char* stage) {
        if (stage == current_) return;
        seconds_[current_] = seconds_[current_].get<double>() + std::exchange(stopwatch_, {}).seconds();
        if (seconds_.contains(stage)) current_ = stage;
    }

    Json seconds_;
    std::string current_ = stage_names[0];
    bw::Stopwatch stopwatch_;
};

} // namespace bench
