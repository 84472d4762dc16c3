// Whatever goes wrong during a call, it returns a status or the usual result, and keeps no memory.
#include <algorithm>
#include <future>
#include <latch>
#include <string_view>

#include <catch2/catch.hpp>

#include "allocations.hpp"
#include "uses.hpp"

namespace {

bw_run_options on_threads(uint32_t threads) {
    bw_run_options run;
    bw_default_run_options(&run, sizeof run);
    run.threads = threads;
    return run;
}

/// What is wrong with a run that should give `usual`, or else fail with `status`. Empty if nothing is.
std::string fault_in(const std::function<std::string()>& run, const std::string& usual, bw_status status) {
    const ptrdiff_t before = live_allocations();
    try {
        if (run() != usual) return "the result differs";
    } catch (const Failure& failure) {
        if (failure.status != status || failure.message.empty()) return "it fails with: " + failure.message;
    }
    return live_allocations() == before ? "" : "memory is kept";
}

/// Returns the number of allocations.
size_t fail_in_turn(const std::function<std::string()>& run, Shortage::Kind kind, size_t stride) {
    const std::string usual = run();
    for (size_t failing = 0;; failing += stride) {
        const Shortage shortage(failing, kind);
        if (const std::string fault = fault_in(run, usual, BW_OUT_OF_MEMORY); !fault.empty())
            FAIL_CHECK("when allocation " << failing << " fails, " << fault);
        if (!Shortage::has_struck()) return failing;
    }
}

void fail_once_in_each_use(size_t stride) {
    for (const Use& use : uses()) {
        INFO(use.name);
        CHECK(fail_in_turn([&] { return use.run(on_threads(1)); }, Shortage::Kind::once, stride * use.stride) > 0);
    }
}

/// Notes the stage of each of a job's reports, and cancels it at the last that is allowed.
struct Canceller {
    size_t allowed = SIZE_MAX;
    std::vector<std::string_view> stages;

    std::string run(const Use& use) {
        bw_run_options options = on_threads(2);
        options.progress_user = this;
        options.progress = [](void* user, const char* stage, double) {
            Canceller& self = *static_cast<Canceller*>(user);
            self.stages.emplace_back(stage);
            return int32_t(self.stages.size() < self.allowed);
        };
        return use.run(options);
    }
};

} // namespace

TEST_CASE("a sample of the allocations can fail", "[allocations]") { fail_once_in_each_use(std::max(FAULT_STRIDE, 7)); }

TEST_CASE("each allocation can fail", "[.each_allocation]") { fail_once_in_each_use(FAULT_STRIDE); }

TEST_CASE("memory can run out for good, on any thread", "[allocations]") {
    for (const Use& use : uses()) {
        INFO(use.name);
        const size_t stride = (12 + FAULT_STRIDE) * use.stride; // threads take turns by chance, so no list is whole
        CHECK(fail_in_turn([&] { return use.run(on_threads(2)); }, Shortage::Kind::from_then_on, stride) > 0);
    }
}

TEST_CASE("a call that runs out of memory leaves its handle as it was", "[allocations]") {
    CHECK(fail_in_turn(build_with_second_tries, Shortage::Kind::once, FAULT_STRIDE) > 0);
}

TEST_CASE("a job can be cancelled at each of its reports", "[cancel]") {
    size_t cancelled = 0;
    for (const Use& use : uses()) {
        Canceller whole;
        whole.run(use);
        for (size_t allowed = 1; allowed <= whole.stages.size(); ++allowed) {
            const bool begins_stage = allowed == 1 || whole.stages[allowed - 1] != whole.stages[allowed - 2];
            if (!begins_stage && allowed % FAULT_STRIDE != 0) continue;
            ++cancelled;
            Canceller canceller{allowed, {}};
            canceller.stages.reserve(allowed); // or that would count as memory that was kept
            INFO(use.name << ", at report " << allowed << ", in " << whole.stages[allowed - 1]);
            const std::string fault = fault_in([&] { return canceller.run(use); }, "no result", BW_CANCELLED);
            INFO(fault);
            CHECK(fault.empty());
            CHECK(canceller.stages.size() == allowed);
        }
    }
    CHECK(cancelled > 50);
}

TEST_CASE("16 solves at once give what each gives alone", "[crowd]") {
    constexpr ptrdiff_t crowd = 16;
    const bw_run_options run = on_threads(2);
    const size_t step = GENERATE(0U, 1U); // all the same bake, or each a different use
    std::latch start(crowd);
    std::vector<std::future<std::string>> results;
    for (size_t i = 0; i < crowd; ++i)
        results.push_back(std::async(std::launch::async, [&, &use = uses()[i * step % uses().size()]] {
            start.arrive_and_wait();
            return use.run(run);
        }));
    for (size_t i = 0; i < crowd; ++i) {
        const Use& use = uses()[i * step % uses().size()];
        INFO(use.name);
        CHECK((results[i].get() == use.run(run)));
    }
}
