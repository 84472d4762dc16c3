// What only the emulated card can be made to do: lack memory, fail, and run its threads in another order.
#include <catch2/catch.hpp>

#include "card.hpp"
#include "core/shared_library.hpp"
#include "jobs.hpp"
#include "tools/memory.hpp"

using namespace bw;
using Catch::Contains;

namespace {

/// One of the emulator's settings, while this lasts.
class Setting {
public:
    template <class Value> Setting(const char* name, const Value& value) : name_(text("BW_EMULATE_", name)) {
        setenv(name_.c_str(), text(value).c_str(), 1);
    }
    ~Setting() { unsetenv(name_.c_str()); }
    Setting(const Setting&) = delete;
    Setting& operator=(const Setting&) = delete;

private:
    std::string name_;
};

Job brief_job(const Cloth& cloth) {
    Job job(cloth, 2);
    job.options.quality = Quality::fast;
    job.options.iterations = 1;
    return job;
}

} // namespace

TEST_CASE("the order of blocks and threads changes no bit", "[.emulated]") {
    const Cloth cloth = banner(31, 11, 7);
    Job job(cloth, 4);
    job.options.iterations = 3;
    const Solved forwards = job.bake(DeviceKind::cuda);
    const Setting backwards("BACKWARDS", 1);
    CHECK(same_bits(forwards, job.bake(DeviceKind::cuda)));
}

TEST_CASE("frames that fit neither the card nor the host's limit pass through in parts", "[.emulated]") {
    const Cloth cloth = banner(101, 41, 40);
    Job job = brief_job(cloth);
    const Report roomy = *job.bake(DeviceKind::cuda).report;

    size_t fetches = 0;
    for (Frame& frame : job.problem.clips[0].frames)
        frame = {nullptr,
                 [&, from = frame.positions](Vec3f* out) { std::copy_n(from, cloth.vertices(), out), ++fetches; }};
    job.memory_limit = plan_bake(JobSize::of(job.problem), job.options, {}, 1, job.memory_limit).bytes - 1;
    const Setting small("MEGABYTES", 2);
    const Report cramped = *job.bake(DeviceKind::cuda).report;
    CHECK(fetches > cloth.frames.size());
    CHECK(cramped.gaps.rms_mm == Approx(roomy.gaps.rms_mm).epsilon(1e-3));
    CHECK(cramped.gaps.typical_mm == Approx(roomy.gaps.typical_mm).epsilon(1e-3));
    CHECK(cramped.surface.rest_stretch.value() == Approx(roomy.surface.rest_stretch.value()).epsilon(1e-3));
    CHECK_THAT(cramped.gaps.vertex_worst_mm, Catch::Approx(roomy.gaps.vertex_worst_mm).margin(0.5));
}

TEST_CASE("a system that cuSOLVER cannot factorise is solved by iterating", "[.emulated]") {
    const Cloth cloth = banner(19, 11, 5);
    const Job job = brief_job(cloth);
    const Setting trouble(GENERATE("INDEFINITE", "NAN_FACTORS"), 1);
    CHECK(job.bake(DeviceKind::cuda).report->gaps.rms_mm ==
          Approx(job.bake(DeviceKind::cpu).report->gaps.rms_mm).epsilon(0.01));
}

TEST_CASE("where no card can be used, auto says why and cuda fails with that", "[.emulated]") {
    const auto [name, value, reason] = GENERATE(table<const char*, const char*, const char*>({
        {"NO_DRIVER", "1", "no NVIDIA driver for CUDA was found (libabsent.so"},
        {"DRIVER", "12040", "is for CUDA 12.4"},
        {"CARDS", "0", "finds no card"},
        {"CAPABILITY", "61", "capability is 6.1, and 7.5 is needed"},
        {"NO_CUBLAS", "1", "cuBLAS for CUDA 13 cannot be loaded (libabsent.so"},
        {"NO_CUSOLVER", "1", "cuSOLVER for CUDA 13 cannot be loaded"},
        {"MEGABYTES", "0", "too little memory"},
        {"ERROR_PERCENT", "5", "failed the CUDA self-check"},
    }));
    const Cloth cloth = banner(7, 5, 3);
    const Job job = brief_job(cloth);
    const Setting trouble(name, value);
    CHECK_THROWS_WITH(job.bake(DeviceKind::cuda), Contains(reason));
    const Solved solved = job.bake(DeviceKind::automatic);
    CHECK(same_bits(solved, job.bake(DeviceKind::cpu)));
    CHECK(solved.report->solve->device == "cpu");
    CHECK_THAT(listed(solved.report->notes, &Message::text), Contains("This ran on the CPU") && Contains(reason));
}

TEST_CASE("auto leaves the card alone for a small job, and passes over one that is too old", "[.emulated]") {
    const Cloth cloth = banner(7, 5, 3);
    Job job = brief_job(cloth);
    const Setting cards("CARDS", 2), old("CAPABILITY", 52);
    CHECK(job.bake(DeviceKind::automatic).report->gpu.value().name == "Emulated card 1");
    job.least_core_seconds = DeviceRequest().least_core_seconds;
    const Report report = *job.bake(DeviceKind::automatic).report;
    CHECK(!report.gpu);
    CHECK(report.notes.empty());
}

TEST_CASE("a call that fails is named, and leaks nothing", "[.emulated]") {
    const char* call =
        GENERATE("cuInit", "cudaDriverGetVersion", "cudaGetDeviceCount", "cudaDeviceGetAttribute",
                 "cudaStreamCreateWithFlags", "cudaMallocHost", "cudaMemPoolCreate", "cudaMemPoolSetAttribute",
                 "cublasCreate", "cublasSetStream", "cusolverDnCreate", "cusolverDnSetStream", "cudaMemGetInfo",
                 "cudaMemcpyAsync", "cudaMemsetAsync", "cudaLaunchKernel", "cudaFreeAsync", "cudaStreamSynchronize",
                 "cublasSgemm", "cusolverDnSpotrfBatched", "cusolverDnSpotrsBatched", "cudaGetDeviceProperties");
    const Cloth cloth = banner(7, 5, 3);
    const Setting trouble("FAIL", text(call, ":1"));
    CHECK_THROWS_WITH(brief_job(cloth).bake(DeviceKind::cuda), Contains(call));
}

TEST_CASE("auto goes on on the CPU wherever the card fails, without reading the frames again", "[.emulated]") {
    const Cloth cloth = banner(7, 5, 3);
    Job job = brief_job(cloth);
    job.options.quality = Quality::normal;
    job.options.iterations = 2;
    const Solved on_cpu = job.bake(DeviceKind::cpu), on_card = job.bake(DeviceKind::cuda);
    size_t fetches = 0;
    for (Frame& frame : job.problem.clips[0].frames)
        frame = {nullptr,
                 [&, from = frame.positions](Vec3f* out) { std::copy_n(from, cloth.vertices(), out), ++fetches; }};

    // The count of calls starts in the stage, when the card has passed its check.
    const auto [stage, call] = GENERATE(table<std::string, const char*>({{"Reading", "cudaMallocFromPoolAsync:1"},
                                                                         {"Reading", "cudaMemcpyAsync:2"},
                                                                         {"Placing bones", "*:40"},
                                                                         {"Solving", "cudaStreamSynchronize:2"},
                                                                         {"Measuring", "cudaLaunchKernel:15"}}));
    std::optional<Setting> trouble;
    job.listener = [&, from = stage, failing = call](const char* now, double) {
        if (now == from && !trouble) trouble.emplace("FAIL", failing);
        return true;
    };
    const Solved solved = job.bake(DeviceKind::automatic);
    CHECK(same_bits(solved, stage == "Measuring" ? on_card : on_cpu));
    CHECK(solved.report->solve->device == (stage == "Measuring" ? "cuda" : "cpu"));
    CHECK(solved.report->gaps.rms_mm == Approx(on_cpu.report->gaps.rms_mm).epsilon(0.01));
    CHECK_THAT(listed(solved.report->notes, &Message::text), Contains("The GPU failed"));
    CHECK(fetches == cloth.frames.size());
}

TEST_CASE("the host keeps its own CUDA context, also in its callbacks", "[.emulated]") {
    int (*get_context)(void**) = nullptr, (*set_context)(void*) = nullptr;
    const SharedLibrary driver(test_module());
    driver.find("cuCtxGetCurrent", get_context);
    driver.find("cuCtxSetCurrent", set_context);
    int own = 0;
    const auto kept = [&](const char*, double) {
        void* current = nullptr;
        return get_context(&current) == 0 && current == &own;
    };

    const Cloth cloth = banner(7, 5, 3);
    Job job = brief_job(cloth);
    job.listener = kept;
    set_context(&own);
    CHECK_NOTHROW(job.bake(DeviceKind::cuda));
    CHECK(kept("", 0));
    set_context(nullptr);
}
