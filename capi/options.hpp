#pragma once

#include "boundary.hpp"
#include "cpu/kernels.hpp"
#include "solver/correctives/options.hpp"
#include "solver/options.hpp"
#include "tools/budget/budget.hpp"

namespace bw::capi {

/// `bw_run_options`, checked, and holding nothing of the caller's but its callbacks.
struct RunOptions {
    uint64_t max_memory;
    unsigned threads;
    const cpu::Kernels* kernels;
    Progress::Listener progress; ///< may be empty, as may the scheduler
    Scheduler scheduler;
    DeviceRequest device;
    uint64_t preview_bytes;
    double fail_above_mm; ///< 0 for no limit
};

/// The CPU, and the request for any other device. A job that can use one opens it when it knows its size.
Machine machine_of(const RunOptions& run, Threads& threads, Backend& cpu);

/// With no problem, only the ranges are checked, and not the conflicts.
BakeOptions read_options(const bw_solve_options* solve, const bw_key_options* keys, const bw_run_options* run,
                         const Problem* problem);
/// These two without their targets.
BudgetOptions read_options(const bw_budget_options* given);
CorrectOptions read_options(const bw_correct_options* given);
RunOptions read_options(const bw_run_options* given);

} // namespace bw::capi
