#include "tools/devices.hpp"

#include <future>

#include "cuda/host/cuda_backend.hpp"

namespace bw {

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
        check_against(machine.backend, *cuda::make_backend(module, int(index - 1), machine.threads), {});
    } catch (const Unavailable& error) {
        if (index > cards) return {};
        info.trouble = error.what();
    }
    return info;
}

double measuring_seconds(const Frames& frames) { return 16e-9 * double(frames.vertices()) * double(frames.size()); }

DeviceChoice::DeviceChoice(const Machine& cpu, double core_seconds, const JobShape& job, Frames& frames,
                           std::shared_ptr<const Lists> faces, const Progress& progress)
    : cpu_(cpu) {
    const DeviceRequest& request = cpu.request;
    if (request.kind == DeviceKind::cpu) return;
    if (request.kind == DeviceKind::automatic && core_seconds / cpu.threads.count() < request.least_cpu_seconds) return;
    try {
        open_first_usable(job, frames, progress);
        machine().accelerator->begin_job(std::move(faces));
    } catch (const Unavailable& error) {
        fall_back(error,
                  message("no_usable_gpu", "This ran on the CPU, as no GPU can be used: {reason}.", error.what()));
    }
}

/// CUDA lists the fastest card first, so that one's trouble is told if none can be used.
void DeviceChoice::open_first_usable(const JobShape& job, Frames& frames, const Progress& progress) {
    const Stopwatch stopwatch;
    const cuda::Module module(cpu_.request.cuda_module);
    int cards = 1;
    double startup_seconds = 0;
    std::future<std::unique_ptr<Accelerator>> first = std::async(std::launch::async, [&] {
        cards = module.count_cards();
        std::unique_ptr<Accelerator> opened = cuda::make_backend(module, 0, cpu_.threads);
        startup_seconds = stopwatch.seconds();
        return opened;
    });
    frames.watch([progress](double done) { progress.report(done); });
    frames.prefetch();
    first.wait();

    std::string trouble;
    for (int card = 0; card < cards; ++card) {
        try {
            const Stopwatch checking;
            std::unique_ptr<Accelerator> opened =
                card == 0 ? first.get() : cuda::make_backend(module, card, cpu_.threads);
            host_time_ = {};
            check_against(cpu_.backend, *opened, job);
            gpu_report_ = {module.describe(card).name, startup_seconds + checking.seconds(), frames.fetch_seconds()};
            const Machine machine{cpu_.threads,      *opened,      "cuda",       cpu_.simd,
                                  cpu_.memory_limit, cpu_.request, opened.get(), cpu_.preview_bytes,
                                  &cpu_.backend};
            card_.emplace(Card{std::move(opened), machine});
            return;
        } catch (const Unavailable& error) {
            if (card == 0) trouble = error.what();
        }
    }
    throw Unavailable(trouble);
}

void DeviceChoice::add_to(Report& report) const {
    if (note_) report.notes.push_back(*note_);
    if (!gpu_report_) return;
    GpuReport& gpu = report.gpu.emplace(*gpu_report_);
    gpu.host_seconds += std::max(0.0, host_time_.seconds() - use_.module_seconds);
    gpu.frames_factorised = use_.frames_factorised;
    gpu.frames_fallen_back = use_.frames_fallen_back;
    if (gpu.frames_fallen_back > gpu.frames_factorised)
        report.notes.push_back(message("gpu_not_factorised",
                                       "cuSOLVER failed on {frames} of the {all} systems that it was given, so the GPU "
                                       "solved those by iterating, as the CPU does.",
                                       gpu.frames_fallen_back, gpu.frames_fallen_back + gpu.frames_factorised));
}

void DeviceChoice::fall_back(const Unavailable& error, Message note) {
    if (cpu_.request.kind != DeviceKind::automatic) throw Unavailable(error.what());
    note_ = std::move(note);
    card_.reset();
}

} // namespace bw
