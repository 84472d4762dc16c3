#include <chrono>
#include <numeric>

#include <catch2/catch.hpp>

#include "core/gather.hpp"
#include "core/threads.hpp"
#include "geometry/shells.hpp"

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

TEST_CASE("shells are found across the tiles that threads share", "[threads]") {
    constexpr uint32_t points = 400'000, shell_count = 3, far = 50'000 * shell_count;
    // Each point is joined to one that is far away, and only the last ones to their shell's next point.
    const bw::Lists neighbours = bw::Lists::collect(points, [&](const auto& add) {
        const auto join = [&](uint32_t a, uint32_t b) { add(a, b), add(b, a); };
        for (uint32_t point = far; point < points; ++point) join(point, point - far);
        for (uint32_t point = points - far; point + shell_count < points; ++point) join(point, point + shell_count);
    });
    bw::Threads threads(GENERATE(1U, 3U));
    const bw::Shells shells = bw::find_shells(neighbours, threads);
    CHECK(shells.count == shell_count);
    CHECK(std::ranges::all_of(bw::first_indices(points),
                              [&](uint32_t point) { return shells.of_point[point] == point % shell_count; }));
}

TEST_CASE("lists that are collected in parallel have the order of those that are not", "[threads]") {
    constexpr uint32_t sources = 20000;
    const uint32_t count = GENERATE(3U, 15000U);
    Threads threads(GENERATE(1U, 2U, 7U));
    const auto visit = [&](uint32_t source, const auto& add) {
        for (uint32_t i = 0; i < source % 4; ++i) add((source * 31 + i) % count, source);
    };
    const bw::Lists found = bw::collect_in_parallel(count, sources, threads, visit);
    const bw::Lists expected = bw::Lists::collect(count, [&](const auto& add) {
        for (uint32_t source = 0; source < sources; ++source) visit(source, add);
    });
    CHECK(found.starts == expected.starts);
    CHECK(found.items == expected.items);
}
