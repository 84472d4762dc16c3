#include <chrono>
#include <numeric>

#include <catch2/catch.hpp>

#include "core/threads.hpp"

using bw::Threads;

TEST_CASE("every task runs once, and no two at once share a worker", "[threads]") {
    Threads threads(GENERATE(1U, 2U, 7U));
    std::vector<size_t> by_worker(threads.count());
    for (size_t tasks = 0; tasks < 200; ++tasks) {
        std::vector<int> runs(tasks);
        threads.run(tasks, [&](size_t task, unsigned worker) {
            ++runs[task];
            ++by_worker.at(worker);
        });
        REQUIRE(runs == std::vector<int>(tasks, 1));
    }
    CHECK(std::accumulate(by_worker.begin(), by_worker.end(), size_t(0)) == 199 * 200 / 2);
}

TEST_CASE("a task can run tasks of its own", "[threads]") {
    Threads threads(3);
    std::vector<size_t> sums(20);
    threads.each(sums.size(), 1,
                 [&](size_t outer) { threads.each(10, 1, [&](size_t inner) { sums[outer] += inner; }); });
    CHECK(sums == std::vector<size_t>(20, 45));
}

TEST_CASE("a task's exception reaches the caller, and the threads go on working", "[threads]") {
    Threads threads(3);
    const auto fail = [](size_t task, unsigned) {
        if (task == 40) throw std::runtime_error("task 40");
    };
    CHECK_THROWS_WITH(threads.run(100, fail), "task 40");

    std::this_thread::sleep_for(std::chrono::milliseconds(20)); // they fall asleep
    std::atomic<size_t> sum = 0;
    threads.each(1000, 7, [&](size_t item) { sum += item; });
    CHECK(sum == 999 * 1000 / 2);
}
