#pragma once

#include <cstdint>
#include <string>

#include "backend/backend.hpp"
#include "core/threads.hpp"

namespace bw {

/// In the order of `bw_device`.
enum class DeviceKind { automatic, cpu, cuda };

struct DeviceRequest {
    DeviceKind kind = DeviceKind::cpu;
    std::string cuda_module; ///< empty for the one beside the library

    /// `automatic` uses a GPU for a job that would keep the CPU's threads busy for at least this long. It allows
    /// generously for starting a GPU, so that a job is not made slower.
    double least_cpu_seconds = 3;
};

class Accelerator;

/// What a job runs on.
struct Machine {
    Threads& threads;
    Backend& backend;
    std::string device; ///< for the report
    std::string simd;
    uint64_t memory_limit;
    DeviceRequest request{};
    Accelerator* accelerator = nullptr; ///< the backend, if it is one
    uint64_t preview_bytes = 0;         ///< for the report; zero for no preview
    Backend* reference = nullptr;       ///< the CPU's backend, if that is to check the results of another
};

} // namespace bw
