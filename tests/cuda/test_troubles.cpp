// What only the emulated card can be made to do: lack memory, fail, and run its threads in another order.
#include <catch2/catch.hpp>

#include "card.hpp"
#include "core/shared_library.hpp"
#include "emulator/counts.hpp"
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

/// Has the job's frames fetched, and counts that.
void pull_frames(Job& job, size_t& fetches) {
    for (Frame& frame : job.problem.clips[0].frames)
        frame = {nullptr, [&fetches, from = frame.positions, count = job.problem.vertices](Vec3f* out) {
                     std::copy_n(from, count, out);
                     ++fetches;
                 }};
}

/// Just too little to hold all the frames that are pulled.
void limit_memory(Job& job) {
    job.memory_limit = plan_bake(JobSize::of(job.problem), job.options, job.keyframes, 1, job.memory_limit).bytes - 1;
}

emulator::Counts counts_now() {
    const emulator::Counts* (*counts)() = nullptr;
    SharedLibrary(test_module()).find("bw_emulated_counts", counts);
    return *counts();
}

std::string notes_of(const Solved& solved) { return listed(solved.report->notes, &Message::text); }

} // namespace

TEST_CASE("the order of blocks and threads changes no bit", "[.emulated]") {
    const Cloth cloth = banner(31, 11, 7);
    Job job(cloth, 4);
    job.options.iterations = 3;
    const Solved forwards = job.bake(DeviceKind::cuda);
    const Setting backwards("BACKWARDS", 1);
    CHECK(same_bits(forwards, job.bake(DeviceKind::cuda)));
}

TEST_CASE("the card's free memory changes no bit", "[.emulated][large]") {
    const Cloth cloth = banner(101, 41, 40);
    Job job = brief_job(cloth);
    SECTION("alone") {}
    SECTION("with detail keys") { job.options.detail_keys = 2; }
    SECTION("on a rig") { job.problem.rig = Rig{std::make_shared<Model>(job.bake(DeviceKind::cpu).model), {}, {}}; }
    const Solved roomy = job.bake(DeviceKind::cuda);
    const Setting small("MEGABYTES", job.options.detail_keys > 0 ? 4 : 3); // for some of the frames, and small batches
    const Solved cramped = job.bake(DeviceKind::cuda);
    CHECK(same_bits(roomy, cramped));
    CHECK(roomy.report->gaps.rms_mm == cramped.report->gaps.rms_mm);
    CHECK(roomy.report->gaps.vertex_worst_mm == cramped.report->gaps.vertex_worst_mm);
    CHECK(roomy.report->surface.shading_deg == cramped.report->surface.shading_deg);
    CHECK(roomy.report->surface.rest_stretch == cramped.report->surface.rest_stretch);
}

TEST_CASE("frames that fit neither the card nor the host's limit pass through in parts", "[.emulated]") {
    const Cloth cloth = banner(101, 41, 40);
    Job job = brief_job(cloth);
    const Solved roomy = job.bake(DeviceKind::cuda);
    size_t fetches = 0;
    pull_frames(job, fetches);
    limit_memory(job);
    const Setting small("MEGABYTES", 2);
    CHECK(same_bits(roomy, job.bake(DeviceKind::cuda)));
    CHECK(fetches > cloth.frames.size());
}

TEST_CASE("frames go up once", "[.emulated][large]") {
    const Cloth cloth = banner(61, 41, 200);
    Job job = brief_job(cloth);
    job.options.detail_keys = 1;
    size_t fetches = 0, blended = 0;
    SECTION("from memory") {}
    SECTION("though the host streams them") {
        pull_frames(job, fetches);
        limit_memory(job);
    }
    SECTION("and so do those that a loop blends") {
        job.keyframes.loop = true;
        blended = cloth.frames.size();
    }
    const size_t before = counts_now().uploaded_bytes;
    REQUIRE(job.bake(DeviceKind::cuda).report->gpu);
    const size_t frames_sent = (counts_now().uploaded_bytes - before) / (cloth.vertices() * sizeof(Vec3f));
    CHECK(frames_sent >= cloth.frames.size());
    CHECK(frames_sent < cloth.frames.size() * 3 / 2 + blended); // the mesh and the poses go up too
}

TEST_CASE("the report counts the systems that cuSOLVER solved, and those where it failed", "[.emulated]") {
    const Cloth cloth = banner(19, 11, 5);
    Job job = brief_job(cloth);
    size_t before = 0;
    job.listener = [&](const char* stage, double) {
        if (stage == std::string("Reading")) before = counts_now().factorised_systems; // after the self-check
        return true;
    };
    const Solved sound = job.bake(DeviceKind::cuda);
    const size_t systems = counts_now().factorised_systems - before;
    CHECK(systems >= 2 * cloth.frames.size());
    CHECK(sound.report->gpu->frames_factorised == systems);
    CHECK(sound.report->gpu->frames_fallen_back == 0);
    CHECK_THAT(notes_of(sound), !Contains("cuSOLVER"));

    const Setting trouble(GENERATE("INDEFINITE", "NAN_FACTORS"), 1);
    const Solved iterated = job.bake(DeviceKind::cuda);
    CHECK(iterated.report->gpu->frames_factorised == 0);
    CHECK(iterated.report->gpu->frames_fallen_back == systems);
    CHECK_THAT(notes_of(iterated), Contains(text("cuSOLVER failed on ", systems, " of the ", systems)));
    CHECK(iterated.report->gaps.rms_mm == Approx(job.bake(DeviceKind::cpu).report->gaps.rms_mm).epsilon(0.01));
}

TEST_CASE("the self-check runs every kernel that its job does", "[.emulated]") {
    const Cloth cloth = banner(31, 11, 5);
    Job job(cloth, 3);
    job.options.iterations = 1;
    job.options.engine = engines[2];
    std::tie(job.options.influences, job.options.detail_keys, job.options.quality) = GENERATE(
        std::tuple(4U, 0U, Quality::best), std::tuple(8U, 1U, Quality::fast), std::tuple(12U, 0U, Quality::fast));
    const emulator::Counts before = counts_now();
    std::optional<emulator::Counts> checked;
    job.listener = [&](const char*, double) {
        if (!checked) checked = counts_now();
        return true;
    };
    REQUIRE(job.bake(DeviceKind::cuda).report->gpu);
    const emulator::Counts after = counts_now();
    size_t used = 0;
    for (size_t kernel = 0; kernel < emulator::Counts::most_kernels; ++kernel) {
        if (after.launches[kernel] == checked.value().launches[kernel]) continue;
        INFO("kernel " << kernel);
        CHECK(checked.value().launches[kernel] > before.launches[kernel]);
        ++used;
    }
    CHECK(used > 25);
}

TEST_CASE("a card that goes wrong after its self-check is caught before its result is returned", "[.emulated]") {
    Cloth cloth = banner(41, 23, 5);
    const size_t points = cloth.vertices();
    for (std::vector<Vec3f>& frame : cloth.frames) frame.push_back(frame[0]); // so that a frame has a size of its own
    const Job job = brief_job(cloth);
    const auto [way, bytes, reason] = GENERATE_COPY(table<const char*, size_t, const char*>({
        {"GARBLE_UP", (points + 1) * sizeof(Vec3f), "its gaps"},                    // the frames
        {"GARBLE_UP", points * sizeof(Vec3f), "its weights are far from the best"}, // the last pass's rest pose
        {"GARBLE_DOWN", points * 4 * sizeof(Influence), "its weights are not valid"},
    }));
    const Solved on_cpu = job.bake(DeviceKind::cpu);
    const Setting trouble(way, bytes);
    CHECK_THROWS_WITH(job.bake(DeviceKind::cuda), Contains("failed its check on the CPU") && Contains(reason));
    const Solved solved = job.bake(DeviceKind::automatic);
    CHECK(solved.report->solve->device == "cpu");
    CHECK(solved.report->gaps.rms_mm == Approx(on_cpu.report->gaps.rms_mm).epsilon(0.1));
    CHECK_THAT(notes_of(solved), Contains(reason));
}

TEST_CASE("so is one that measures wrongly", "[.emulated]") {
    const Cloth cloth = banner(41, 23, 5);
    const Job job = brief_job(cloth);
    const Solved on_cpu = job.bake(DeviceKind::cpu);
    const auto [way, vertex_bytes] =
        GENERATE(std::pair("GARBLE_UP", sizeof(Vec3f)), std::pair("GARBLE_DOWN", sizeof(float)));
    const Setting trouble(way, cloth.vertices() * vertex_bytes);
    CHECK_THROWS_WITH(job.measure(on_cpu.model, DeviceKind::cuda), Contains("differ from the CPU's"));
    CHECK(job.measure(on_cpu.model, DeviceKind::automatic).gaps.vertex_worst_mm == on_cpu.report->gaps.vertex_worst_mm);
}

TEST_CASE("auto leaves the card alone if the CPU has threads enough", "[.emulated]") {
    const Cloth cloth = banner(7, 5, 3);
    Job job = brief_job(cloth);
    for (job.least_cpu_seconds = 1; !job.bake(DeviceKind::automatic).report->gpu;) job.least_cpu_seconds /= 4;
    job.threads = 4;
    CHECK(!job.bake(DeviceKind::automatic).report->gpu);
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
    CHECK_THAT(notes_of(solved), Contains("This ran on the CPU") && Contains(reason));
}

TEST_CASE("auto leaves the card alone for a small job, and passes over one that is too old", "[.emulated]") {
    const Cloth cloth = banner(7, 5, 3);
    Job job = brief_job(cloth);
    const Setting cards("CARDS", 2), old("CAPABILITY", 52);
    CHECK(job.bake(DeviceKind::automatic).report->gpu.value().name == "Emulated card 1");
    job.least_cpu_seconds = DeviceRequest().least_cpu_seconds;
    const Report report = *job.bake(DeviceKind::automatic).report;
    CHECK(!report.gpu);
    CHECK(report.notes.empty());
}

TEST_CASE("a call that fails is named, and leaks nothing", "[.emulated]") {
    const char* call = GENERATE(
        "cuInit", "cudaDriverGetVersion", "cudaGetDeviceCount", "cudaDeviceGetAttribute", "cudaStreamCreateWithFlags",
        "cudaMallocHost", "cudaMemPoolCreate", "cudaMemPoolSetAttribute", "cublasCreate", "cublasSetStream",
        "cusolverDnCreate", "cusolverDnSetStream", "cudaMemGetInfo", "cudaMemcpyAsync", "cudaMemsetAsync",
        "cudaLaunchKernel", "cudaFreeAsync", "cudaStreamSynchronize", "cub::DeviceRadixSort", "cublasSgemm",
        "cusolverDnSpotrfBatched", "cusolverDnSpotrsBatched", "cudaGetDeviceProperties");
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
    pull_frames(job, fetches);

    // The count of calls starts in the stage, when the card has passed its check.
    const auto [stage, call] = GENERATE(table<std::string, const char*>({{"Reading", "cudaMallocFromPoolAsync:1"},
                                                                         {"Reading", "cudaMemcpyAsync:2"},
                                                                         {"Sampling", "cub::DeviceRadixSort:2"},
                                                                         {"Placing bones", "*:40"},
                                                                         {"Solving", "cudaStreamSynchronize:2"},
                                                                         {"Measuring", "cudaLaunchKernel:15"}}));
    std::optional<Setting> trouble;
    job.listener = [&, from = stage, failing = call](const char* now, double) {
        if (now == from && fetches == cloth.frames.size() && !trouble) trouble.emplace("FAIL", failing);
        return true;
    };
    const Solved solved = job.bake(DeviceKind::automatic);
    CHECK(same_bits(solved, stage == "Measuring" ? on_card : on_cpu));
    CHECK(solved.report->solve->device == (stage == "Measuring" ? "cuda" : "cpu"));
    CHECK(solved.report->gaps.rms_mm == Approx(on_cpu.report->gaps.rms_mm).epsilon(0.01));
    CHECK_THAT(notes_of(solved), Contains("The GPU failed"));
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
