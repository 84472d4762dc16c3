#include "tools/devices.hpp"

#include "backend/self_check.hpp"
#include "core/stopwatch.hpp"
#include "cuda/host/cuda_backend.hpp"

namespace bw {
namespace {

std::unique_ptr<Accelerator> open_checked(const cuda::Module& module, int card, const Machine& cpu) {
    std::unique_ptr<Accelerator> accelerator = cuda::make_backend(module, card);
    check_against(cpu.backend, *accelerator);
    return accelerator;
}

struct OpenedCard {
    std::unique_ptr<Accelerator> accelerator;
    std::string name;
};

/// CUDA lists the fastest card first, so that one's trouble is told if none can be used.
OpenedCard open_first_usable(const Machine& cpu) {
    const cuda::Module module(cpu.request.cuda_module);
    std::string trouble;
    for (int card = 0, cards = module.count_cards(); card < cards; ++card) {
        try {
            return {open_checked(module, card, cpu), module.describe(card).name};
        } catch (const Unavailable& error) {
            if (card == 0) trouble = error.what();
        }
    }
    throw Unavailable(trouble);
}

} // namespace

std::optional<DeviceInfo> describe_device(size_t index, const Machine& machine) {
    const unsigned threads = machine.threads.count();
    if (index == 0)
        return {{DeviceKind::cpu, text(threads, threads == 1 ? " thread, " : " threads, ", machine.simd), 0, ""}};

    DeviceInfo info{DeviceKind::cuda, "", 0, ""};
    size_t cards = 1;
    try {
        const cuda::Module module(machine.request.cuda_module);
        cards = size_t(module.count_cards());
        if (index > cards) return {};
        const bw_cuda_card card = module.describe(int(index - 1));
        info.name = card.name;
        info.memory = card.memory;
        open_checked(module, int(index - 1), machine);
    } catch (const Unavailable& error) {
        if (index > cards) return {};
        info.trouble = error.what();
    }
    return info;
}

double measuring_seconds(const Frames& frames) { return 45e-9 * double(frames.vertices()) * double(frames.size()); }

DeviceChoice::DeviceChoice(const Machine& cpu, double core_seconds) : cpu_(cpu) {
    const DeviceRequest& request = cpu.request;
    if (request.kind == DeviceKind::cpu) return;
    if (request.kind == DeviceKind::automatic && core_seconds < request.least_core_seconds) return;
    try {
        const Stopwatch stopwatch;
        OpenedCard opened = open_first_usable(cpu);
        accelerator_ = std::move(opened.accelerator);
        gpu_report_ = {opened.name, stopwatch.seconds()};
        gpu_.emplace(Machine{cpu.threads, *accelerator_, "cuda", cpu.simd, cpu.memory_limit, request,
                             accelerator_.get(), cpu.preview_bytes});
    } catch (const Unavailable& error) {
        fall_back(error,
                  message("no_usable_gpu", "This ran on the CPU, as no GPU can be used: {reason}.", error.what()));
    }
}

void DeviceChoice::hold(Frames& frames) {
    run([&](const Machine& on) {
        if (on.accelerator != nullptr) on.accelerator->hold(frames);
    });
}

Report DeviceChoice::measure(const Problem& problem, Frames& frames, const Model& model, const Pairing& pairing,
                             bool with_surface, const Progress& progress) {
    return run([&](const Machine& on) {
        return bw::measure(problem, frames, model, pairing, with_surface, on.threads, progress, on.accelerator);
    });
}

void DeviceChoice::add_to(Report& report) const {
    report.gpu = gpu_report_;
    if (note_) report.notes.push_back(*note_);
}

void DeviceChoice::fall_back(const Unavailable& error, Message note) {
    if (cpu_.request.kind != DeviceKind::automatic) throw Unavailable(error.what());
    note_ = std::move(note);
    gpu_.reset();
    accelerator_.reset();
}

} // namespace bw
