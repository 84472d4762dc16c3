#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace bw {

/// A host's scheduler: runs `task(0)` to `task(count - 1)` on any threads, and returns when all have ended.
using Scheduler = std::function<void(unsigned count, const std::function<void(unsigned)>& task)>;

/// The threads of one job. They start with it and end with it.
///
/// Which worker takes which task is left to chance, so a task writes only its own output: that is what
/// makes results the same at any thread count.
class Threads {
public:
    /// `count` includes the calling thread. With a scheduler, no thread of our own is started.
    explicit Threads(unsigned count, Scheduler scheduler = {});
    ~Threads();
    Threads(const Threads&) = delete;
    Threads& operator=(const Threads&) = delete;

    [[nodiscard]] unsigned count() const { return count_; }

    /// Calls `task(index, worker)` for each index below `tasks`, and rethrows a task's exception.
    /// `worker` is below `count()`, and no two running tasks share one: it picks scratch memory.
    /// A task may call this too: those tasks then run on its own thread, as worker 0.
    void run(size_t tasks, const std::function<void(size_t, unsigned)>& task);

    /// Calls `task(begin, end, worker)` over `items`, cut into tiles of `tile`.
    template <class Task> void tiles(size_t items, size_t tile, const Task& task) {
        run((items + tile - 1) / tile,
            [&](size_t i, unsigned worker) { task(i * tile, std::min(items, (i + 1) * tile), worker); });
    }

    /// Calls `task(item)` for each of `items`, a tile at a time.
    template <class Task> void each(size_t items, size_t tile, const Task& task) {
        tiles(items, tile, [&](size_t begin, size_t end, unsigned) {
            for (size_t i = begin; i < end; ++i) task(i);
        });
    }

private:
    /// A range of the tasks. A worker begins with its own range, so that the same data stays in the same core's cache
    /// from step to step, and then steals from the other ranges.
    struct alignas(64) TaskRange {
        std::atomic<size_t> next{0};
        size_t end = 0;
    };

    void worker_loop(unsigned worker);
    void take_tasks(unsigned worker);
    void wake_workers();
    void stop();

    unsigned count_;
    Scheduler scheduler_;
    std::vector<std::thread> workers_;

    const std::function<void(size_t, unsigned)>* task_ = nullptr;
    std::vector<TaskRange> ranges_; ///< one for each worker
    bool running_ = false;
    std::exception_ptr failure_;
    std::mutex mutex_;
    std::condition_variable wake_;

    // Threads spin on these, so they have a cache line to themselves.
    alignas(64) std::atomic<unsigned> generation_{0};
    std::atomic<bool> task_ready_{false};     ///< workers may read `task_`
    std::atomic<unsigned> active_workers_{0}; ///< workers that may be reading it
    std::atomic<bool> stopping_{false};
};

} // namespace bw
