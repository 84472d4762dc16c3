#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/backend.hpp"
#include "core/engines.hpp"
#include "core/progress.hpp"
#include "core/threads.hpp"

namespace bw {

enum class Quality { fast, normal, best };
enum class RestMode { automatic, solve, keep };

/// As the C API documents them, with defaults filled in and checked.
struct SolveOptions {
    uint32_t bones = 16;
    uint32_t influences = 4;
    Engine engine = engines[0];
    Quality quality = Quality::normal;
    uint32_t iterations = 0;
    float smoothness = 1;
    RestMode rest = RestMode::automatic;
    std::optional<uint32_t> rest_frame;
    double max_gap_mm = 0;         ///< above zero, `bones` is the cap
    bool bones_given = true;       ///< else they are the default
    bool influences_given = false; ///< by their number, or by an engine
    bool of_shapes = false;        ///< each frame is a shape key
};

struct KeyOptions {
    uint32_t every = 1;
    std::string prefix = "Bone";
    double fps = 0; ///< of the keys; zero for the source's
    double tolerance_mm = 0;
    bool loop = false;
    double loop_seconds = 0; ///< zero for the default
};

struct BakeOptions {
    SolveOptions solve;
    KeyOptions keys;
};

/// In the order of `bw_device`.
enum class DeviceKind { automatic, cpu, cuda };

struct DeviceRequest {
    DeviceKind kind = DeviceKind::cpu;
    std::string cuda_module; ///< empty for the one beside the library

    /// `automatic` takes a GPU for a job whose steps would keep one core busy for this long. Starting one takes
    /// about a second, in which a usual processor does as much.
    double least_core_seconds = 6;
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
};

} // namespace bw
