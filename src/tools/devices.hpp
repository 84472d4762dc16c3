// What this computer can solve on, and where one job does.
#pragma once

#include "backend/accelerator.hpp"
#include "backend/machine.hpp"
#include "backend/self_check.hpp"
#include "core/progress.hpp"
#include "core/stopwatch.hpp"
#include "evaluate/report.hpp"

namespace bw {

struct DeviceInfo {
    DeviceKind kind;
    std::string name;
    uint64_t memory = 0;
    std::string trouble; ///< why no job can use it; empty if one can
};

/// The CPU, then each NVIDIA card; where none is found, one entry that says why. Empty past the last.
std::optional<DeviceInfo> describe_device(size_t index, const Machine& machine);

/// About how long measuring these frames keeps one core busy, from the benchmark's cases.
double measuring_seconds(const Frames& frames);

/// Gives a job the GPU that its machine's request allows. With `automatic`, whatever goes wrong there sends the job
/// back to the CPU, with a note; with `cuda`, it throws `Unavailable`.
class DeviceChoice {
public:
    /// `core_seconds` is about how long the work that a GPU takes over would keep one core busy. The frames are read
    /// while a card starts.
    DeviceChoice(const Machine& cpu, double core_seconds, const JobShape& job, Frames& frames,
                 std::shared_ptr<const Lists> faces, const Progress& progress);

    [[nodiscard]] const Machine& machine() const { return card_ ? card_->machine : cpu_; }

    /// Returns `work(machine)`, which must be able to start again.
    template <class Work> auto run(const Work& work) {
        std::optional<decltype(work(cpu_))> result;
        try {
            result.emplace(work(machine()));
            if (card_) use_ = card_->accelerator->use();
        } catch (const Unavailable& error) {
            fall_back(error,
                      message("gpu_failed", "The GPU failed, so the job went on on the CPU: {reason}.", error.what()));
        }
        return result ? std::move(*result) : work(cpu_);
    }

    /// Says which card was used and how, or why none was.
    void add_to(Report& report) const;

private:
    struct Card {
        std::unique_ptr<Accelerator> accelerator;
        Machine machine;
    };

    void open_first_usable(const JobShape& job, Frames& frames, const Progress& progress);
    void fall_back(const Unavailable& error, Message note);

    const Machine& cpu_;
    std::optional<Card> card_;
    std::optional<GpuReport> gpu_report_; ///< its `host_seconds` are those before `host_time_` began
    ProcessorTime host_time_;
    AcceleratorUse use_;
    std::optional<Message> note_;
};

} // namespace bw
