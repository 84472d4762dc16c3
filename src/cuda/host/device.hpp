// One job's queue of work on a card.
#pragma once

#include <optional>

#include "core/stopwatch.hpp"
#include "core/threads.hpp"
#include "cuda/host/module.hpp"
#include "cuda/tasks.hpp"

namespace bw::cuda {

/// Work is queued and done in order; only a download waits for it.
class Device {
public:
    /// The threads share the host's part of large copies. They are not used here, so this may run beside their work.
    Device(const Module& module, int card, Threads& threads) : table_(module.table()), threads_(threads) {
        call(table_.open, card, &session_, &room_);
    }
    ~Device() { table_.close(session_); }
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;

    [[nodiscard]] Threads& threads() const { return threads_; }

    /// The memory that was free when the job began. Other programs change that, so no result may depend on it.
    [[nodiscard]] size_t free_bytes() const { return room_.free_bytes; }

    /// How much scratch memory a pass over the frames may use. It takes as many at a time as fit in that.
    [[nodiscard]] size_t scratch_bytes() const { return std::min<size_t>(256 << 20, free_bytes() / 16); }

    /// The processor time that has passed within the module, since the session was opened.
    [[nodiscard]] double module_seconds() const { return module_seconds_; }

    /// Calls one of the table's functions for this session.
    template <class Function, class... Arguments> void ask(Function* bw_cuda_table::*function, Arguments... arguments) {
        if (failed_release_) throw Unavailable(failed_release_->reason);
        const ProcessorTime time;
        call(table_.*function, session_, arguments...);
        module_seconds_ += time.seconds();
    }

    /// `count` is the number of the task's items or blocks.
    template <class Task> void launch(const Task& task, size_t count) {
        if (count > 0) ask(&bw_cuda_table::launch, kernel_of<Task>(), &task, sizeof task, count);
    }

    /// The host's memory is free again as soon as this returns.
    void upload(void* to, const void* from, size_t bytes);
    void download(void* to, const void* from, size_t bytes);

    /// It cannot throw, so a failure is reported by the next call.
    void release(void* memory) noexcept {
        const ProcessorTime time;
        bw_cuda_failure failure;
        if (table_.release_memory(session_, memory, &failure) != 0) failed_release_ = failure;
        module_seconds_ += time.seconds();
    }

private:
    /// Waits for the queue, which frees all the staging memory.
    void wait();
    char* stage(size_t bytes);
    void copy(char* to, const char* from, size_t bytes);

    const bw_cuda_table& table_;
    Threads& threads_;
    bw_cuda_session* session_ = nullptr;
    bw_cuda_room room_{};
    size_t staged_ = 0;
    double module_seconds_ = 0;
    std::optional<bw_cuda_failure> failed_release_;
};

} // namespace bw::cuda
