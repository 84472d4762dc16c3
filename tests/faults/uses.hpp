// One small use of each thing that the library does, for the tests to disturb.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bonewright/bonewright.h"

/// A call that did not return BW_OK.
struct Failure {
    bw_status status;
    std::string message;
};

struct Use {
    const char* name;
    /// Returns what came out, as text. Throws `Failure`. It may run on any number of threads at once.
    std::function<std::string(const bw_run_options&)> run;
    /// One of its allocations in this many is made to fail. Above 1, for a use that repeats some thousands of times.
    size_t stride = 1;
};

const std::vector<Use>& uses();

/// Builds a problem and a model. A call that runs out of memory is made again, so the result shows whether it left
/// its handle as it was.
std::string build_with_second_tries();
