// What this computer can solve on, and where one job does.
#pragma once

#include "backend/accelerator.hpp"
#include "backend/machine.hpp"
#include "core/progress.hpp"
#include "evaluate/measure.hpp"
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
    /// `core_seconds` is about how long the steps that a GPU takes over would keep one core busy.
    DeviceChoice(const Machine& cpu, double core_seconds);

    [[nodiscard]] const Machine& machine() const { return accelerator_ ? *gpu_ : cpu_; }

    /// As `Accelerator::hold`: they must outlive this.
    void hold(Frames& frames);

    /// Returns `work(machine)`, which must be able to start again.
    template <class Work> auto run(const Work& work) {
        try {
            return work(machine());
        } catch (const Unavailable& error) {
            fall_back(error,
                      message("gpu_failed", "The GPU failed, so the job went on on the CPU: {reason}.", error.what()));
        }
        return work(cpu_);
    }

    /// `bw::measure`, on the device.
    Report measure(const Problem& problem, Frames& frames, const Model& model, const Pairing& pairing,
                   bool with_surface, const Progress& progress);

    /// Names the card, and says why it was not used.
    void add_to(Report& report) const;

private:
    void fall_back(const Unavailable& error, Message note);

    const Machine& cpu_;
    std::unique_ptr<Accelerator> accelerator_;
    std::optional<Machine> gpu_;
    std::optional<GpuReport> gpu_report_;
    std::optional<Message> note_;
};

} // namespace bw
