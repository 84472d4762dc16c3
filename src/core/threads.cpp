#include "core/threads.hpp"

#include <chrono>
#include <utility>

#ifdef __linux__
#include <pthread.h>
#include <sched.h>
#endif

namespace bw {
namespace {

// A solve is thousands of short steps, and waking a sleeping thread takes longer than most of them.
constexpr std::chrono::microseconds spin_before_sleep{1000};

/// Linux may queue a new thread behind the one that made it, and take 20 ms to move it to an idle core: as long as a
/// small solve. This moves it at once, and then leaves it free to run anywhere.
void move_to_another_core([[maybe_unused]] std::thread& thread) {
#ifdef __linux__
    cpu_set_t allowed;
    const int own = sched_getcpu();
    if (own < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
    cpu_set_t others = allowed;
    CPU_CLR(size_t(own), &others);
    if (pthread_setaffinity_np(thread.native_handle(), sizeof others, &others) == 0)
        pthread_setaffinity_np(thread.native_handle(), sizeof allowed, &allowed);
#endif
}

} // namespace

Threads::Threads(unsigned count, Scheduler scheduler)
    : count_(count), scheduler_(std::move(scheduler)), ranges_(count) {
    if (scheduler_) return;
    try {
        for (unsigned worker = 1; worker < count_; ++worker)
            move_to_another_core(workers_.emplace_back(&Threads::worker_loop, this, worker));
    } catch (...) {
        stop();
        throw;
    }
}

Threads::~Threads() { stop(); }

void Threads::run(size_t tasks, const std::function<void(size_t, unsigned)>& task) {
    if (running_ || tasks <= 1 || count_ == 1) {
        for (size_t i = 0; i < tasks; ++i) task(i, 0);
        return;
    }
    task_ = &task;
    for (unsigned worker = 0; worker < count_; ++worker) {
        ranges_[worker].next = (tasks * worker + count_ - 1) / count_;
        ranges_[worker].end = (tasks * (worker + 1) + count_ - 1) / count_;
    }
    running_ = true;
    if (scheduler_) {
        scheduler_(unsigned(std::min<size_t>(count_, tasks)), [this](unsigned worker) { take_tasks(worker); });
    } else {
        task_ready_ = true;
        wake_workers();
        take_tasks(0);
        task_ready_ = false;
        while (active_workers_ != 0) std::this_thread::yield();
    }
    running_ = false;
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Threads::take_tasks(unsigned worker) {
    try {
        for (unsigned offset = 0; offset < count_; ++offset) {
            TaskRange& range = ranges_[(worker + offset) % count_];
            for (size_t i = 0; range.next < range.end && (i = range.next++) < range.end;) (*task_)(i, worker);
        }
    } catch (...) {
        const std::scoped_lock lock(mutex_);
        failure_ = std::current_exception();
        for (TaskRange& range : ranges_) range.next = range.end;
    }
}

void Threads::worker_loop(unsigned worker) {
    for (unsigned seen = 0; !stopping_;) {
        const auto spin_until = std::chrono::steady_clock::now() + spin_before_sleep;
        while (generation_ == seen && std::chrono::steady_clock::now() < spin_until) std::this_thread::yield();
        if (generation_ == seen) {
            std::unique_lock lock(mutex_);
            wake_.wait(lock, [&] { return generation_ != seen; });
        }
        seen = generation_;
        ++active_workers_;
        if (task_ready_) take_tasks(worker);
        --active_workers_;
    }
}

void Threads::wake_workers() {
    {
        const std::scoped_lock lock(mutex_);
        ++generation_;
    }
    wake_.notify_all();
}

void Threads::stop() {
    stopping_ = true;
    wake_workers();
    for (std::thread& worker : workers_) worker.join();
}

} // namespace bw
