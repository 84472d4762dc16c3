#include "work.hpp"

#include <chrono>

#include "cpu/cpu_backend.hpp"
#include "evaluate/gap_limit.hpp"

using namespace bw;
using namespace bw::capi;

namespace bw::capi {

struct Handles {
    std::unique_ptr<bw_model> model;
    std::unique_ptr<bw_report> report;

    void hand_over(bw_model** to_model, bw_report** to_report) {
        if (to_model != nullptr) *to_model = model.release();
        if (to_report != nullptr) *to_report = report.release();
    }
};

} // namespace bw::capi

namespace {

Handles results_from(const Work& work, const RunOptions& run, const Progress::Listener& listener) {
    Threads threads(run.threads, run.scheduler);
    const std::unique_ptr<Backend> backend = cpu::make_backend(*run.kernels, threads);
    const Progress progress(listener);
    Results results = work(machine_of(run, threads, *backend), progress);
    // The report of finding joints has plain skinning's gaps, which are no result's.
    if (results.report && run.fail_above_mm > 0 && results.report->tool != "joints")
        check_gap_limit(*results.report, run.fail_above_mm);
    Handles handles{results.model ? std::make_unique<bw_model>(std::move(*results.model)) : nullptr,
                    results.report ? std::make_unique<bw_report>(std::move(*results.report)) : nullptr};
    progress.part(1, 1, "Done").report(1);
    return handles;
}

} // namespace

struct bw_job {
public:
    bw_job(Work work, RunOptions run) : work_(std::move(work)), run_(std::move(run)), thread_([this] { serve(); }) {}
    bw_job(const bw_job&) = delete;
    bw_job& operator=(const bw_job&) = delete;

    ~bw_job() {
        cancel();
        thread_.join();
    }

    void cancel() { cancelled_ = true; }

    bw_job_state poll(double seconds) {
        std::unique_lock lock(mutex_);
        ending_.wait_for(lock, std::chrono::duration<double>(seconds), [&] { return state_.ended != 0; });
        return state_;
    }

    void finish(bw_model** model, bw_report** report) {
        std::unique_lock lock(mutex_);
        ending_.wait(lock, [&] { return state_.ended != 0; });
        if (failure_) std::rethrow_exception(failure_);
        results_.hand_over(model, report);
    }

private:
    bool listen(const char* stage, double done) {
        {
            const std::scoped_lock lock(mutex_);
            state_.stage = stage;
            state_.done = done;
        }
        return !cancelled_ && (!run_.progress || run_.progress(stage, done));
    }

    void serve() {
        try {
            results_ =
                results_from(work_, run_, [this](const char* stage, double done) { return listen(stage, done); });
        } catch (...) {
            failure_ = std::current_exception();
        }
        const std::scoped_lock lock(mutex_);
        state_.ended = 1;
        ending_.notify_all();
    }

    Work work_;
    RunOptions run_;
    Handles results_;
    std::exception_ptr failure_;
    std::atomic<bool> cancelled_{false};
    std::mutex mutex_;
    std::condition_variable ending_;
    bw_job_state state_{0, "Starting", 0, 0};
    std::thread thread_; ///< last, since it uses the others from its start
};

void bw::capi::clear_outputs(bw_model** model, bw_report** report) { Handles().hand_over(model, report); }

void bw::capi::perform(const Work& work, const bw_run_options* options, bw_model** model, bw_report** report) {
    const RunOptions run = read_options(options);
    require(run.fail_above_mm == 0 || model == nullptr || report != nullptr, "option_needs_another",
            "[a limit on the worst gap](fail_above_mm) needs a report: without one, nothing is measured");
    results_from(work, run, run.progress).hand_over(model, report);
}

bw_job* bw::capi::start(Work work, const bw_run_options* options) {
    return new bw_job(std::move(work), read_options(options));
}

bw_status bw_job_poll(bw_job* job, double seconds, bw_job_state* state, bw_error* error) {
    return guarded(error, [&] {
        require(seconds >= 0, "bad_argument", "the time to wait is {value}", seconds);
        write_struct(state, "state", needed(job, "job").poll(std::min(seconds, 1e6)));
    });
}

bw_status bw_job_cancel(bw_job* job, bw_error* error) {
    return guarded(error, [&] { needed(job, "job").cancel(); });
}

bw_status bw_job_finish(bw_job* job, bw_model** model, bw_report** report, bw_error* error) {
    return guarded(error, [&] {
        clear_outputs(model, report);
        needed(job, "job").finish(model, report);
    });
}

void bw_job_destroy(bw_job* job) { delete job; }
