// Whole jobs on a card, real or emulated, against the CPU.
#include <fstream>
#include <future>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "card.hpp"
#include "io/source.hpp"
#include "jobs.hpp"

using namespace bw;

namespace {

void check_same_figures(const Report& found, const Report& expected) {
    const auto near = [](double value) { return Approx(value).epsilon(1e-5); };
    CHECK(found.gaps.rms_mm == near(expected.gaps.rms_mm));
    CHECK(found.gaps.worst_vertex == expected.gaps.worst_vertex);
    CHECK_THAT(found.gaps.frame_worst_mm, Catch::Approx(expected.gaps.frame_worst_mm));
    CHECK_THAT(found.gaps.frame_typical_mm, Catch::Approx(expected.gaps.frame_typical_mm));
    CHECK_THAT(found.gaps.vertex_worst_mm, Catch::Approx(expected.gaps.vertex_worst_mm).margin(1e-5F));
    CHECK(found.surface.facet_deg.value() == near(expected.surface.facet_deg.value()));
    CHECK(found.surface.shading_deg.value_or(0) == near(expected.surface.shading_deg.value_or(0)));
    CHECK(found.surface.rest_stretch.value() == near(expected.surface.rest_stretch.value()));
    CHECK(length(found.low - expected.low) + length(found.high - expected.high) < 1e-8); // shapes add up in floats
}

/// The card's result is about as close as the CPU's, and the card's report of it is the CPU's.
void check_bake(const Job& job) {
    open_card();
    const Solved solved = job.bake(DeviceKind::cuda);
    CHECK(solved.report->solve->device == "cuda");
    const GpuReport& gpu = solved.report->gpu.value();
    const bool factorises =
        job.options.bones <= 64 && job.options.bone_scale == BoneScale::none && !job.options.makes_chains();
    if (factorises) CHECK(gpu.frames_factorised > 10 * gpu.frames_fallen_back);
    CHECK(gpu.host_seconds > 0);
    CHECK(solved.report->gaps.rms_mm == Approx(job.bake(DeviceKind::cpu).report->gaps.rms_mm).epsilon(0.1));
    check_same_figures(*solved.report, job.measure(solved.model, DeviceKind::cpu));
}

} // namespace

TEST_CASE("from the same clusters, a card ends where the CPU does", "[.cuda][large]") {
    const Cloth cloth = banner(61, 37, 23); // enough for a coarse solve, a fine solve and a last pass
    const Job job(cloth, 5);
    CHECK(job.bake_from_same_clusters().report->gaps.rms_mm ==
          Approx(job.bake(DeviceKind::cpu).report->gaps.rms_mm).epsilon(0.03));
}

TEST_CASE("a card bakes for any number of bones per vertex", "[.cuda][sanitize]") {
    const Cloth cloth = banner(19, 11, 5);
    Job job(cloth, 14);
    job.options.quality = Quality::fast;
    job.options.engine = engines[2];
    job.options.influences = GENERATE(1U, 8U, 12U);
    job.options.iterations = 2;
    check_bake(job);
}

TEST_CASE("a card bakes detail keys, and bones that scale", "[.cuda][sanitize]") {
    const Cloth cloth = banner(19, 11, 9);
    Job job(cloth, 3);
    job.options.quality = Quality::fast;
    job.options.iterations = 2;
    std::tie(job.options.detail_keys, job.options.bone_scale) =
        GENERATE(std::pair(2U, BoneScale::none), std::pair(0U, BoneScale::uniform), std::pair(1U, BoneScale::axes));
    check_bake(job);
}

TEST_CASE("a card bakes chains", "[.cuda][large]") {
    const Cloth cloth = banner(19, 11, 5);
    Job job(cloth, 5);
    job.options.quality = Quality::fast;
    job.options.iterations = 2;
    job.options.skeleton = SkeletonKind::chains;
    check_bake(job);
}

TEST_CASE("a card bakes more bones than it factorises", "[.cuda][sanitize]") {
    const Cloth cloth = banner(19, 11, 3);
    Job job(cloth, 66);
    job.options.quality = Quality::fast;
    job.options.iterations = 1;
    check_bake(job);
}

TEST_CASE("a card bakes more bones than a thread block has threads", "[.cuda][large]") {
    const Cloth cloth = banner(41, 23, 5);
    Job job(cloth, 135);
    job.options.quality = Quality::fast;
    job.options.iterations = 2;
    check_bake(job);
}

TEST_CASE("a card bakes onto a rig", "[.cuda]") {
    const Cloth cloth = banner(19, 11, 7);
    Job job(cloth, 2);
    job.problem.rig = Rig{std::make_shared<Model>(job.bake(DeviceKind::cpu).model), {}, {}};
    job.options.iterations = 4;
    check_bake(job);
}

TEST_CASE("a job on a card says that its garment's driver was fitted on the CPU", "[.cuda][large]") {
    open_card();
    const Cloth cloth = banner(19, 11, 7);
    Job job(cloth, 2);
    job.options.iterations = 2;
    job.problem.rig = Rig{std::make_shared<Model>(job.bake(DeviceKind::cpu).model), {}, {}};
    job.keyframes.other_clips = GENERATE(OtherClips::rest, OtherClips::follow);
    for (const DeviceKind device : {DeviceKind::cpu, DeviceKind::cuda}) {
        const Report report = *job.bake(device).report;
        CHECK(std::ranges::count(report.notes, std::string_view("driver_on_cpu"), &Message::code) ==
              int(device == DeviceKind::cuda && job.keyframes.other_clips == OtherClips::follow));
    }
}

TEST_CASE("a card measures several meshes with shapes as the CPU does", "[.cuda][sanitize]") {
    open_card();
    const Cloth cloth = banner(59, 37, 4);
    Model model = Job(cloth, 3).bake(DeviceKind::cpu).model;
    Shape shape;
    for (uint32_t vertex = 5; vertex < cloth.vertices(); vertex += 3) {
        shape.vertices.push_back(vertex);
        shape.offsets.push_back(Vec3f{1, 2, -1} * (0.01F * std::sin(float(vertex))));
    }
    model.meshes[0].shapes = {shape, shape};
    model.meshes[0].shapes[1].normal_offsets = shape.offsets;
    model.meshes[0].shapes[1].amount = 0.3F;
    model.meshes.push_back(model.meshes[0]);
    std::ranges::reverse(model.meshes[1].joints);
    model.clips[0].channels.push_back({Property::amounts, 1, Interpolation::linear, {0, 0.1F}, {0, 1, 1, -2}});

    Cloth both = cloth;
    for (size_t frame = 0; frame < both.frames.size(); ++frame)
        both.frames[frame].insert(both.frames[frame].end(), cloth.frames[frame].begin(), cloth.frames[frame].end());
    const Job job(both, 3);
    check_same_figures(job.measure(model, DeviceKind::cuda), job.measure(model, DeviceKind::cpu));
}

TEST_CASE("a card gives the same bits on every run, also to two jobs at once", "[.cuda]") {
    open_card();
    const Cloth cloth = banner(19, 11, 7);
    const Job job(cloth, 3);
    std::future<Solved> beside = std::async(std::launch::async, [&] { return job.bake(DeviceKind::cuda); });
    const Solved one = job.bake(DeviceKind::cuda), other = beside.get();
    CHECK(same_bits(one, other));
    CHECK(one.report->gaps.rms_mm == other.report->gaps.rms_mm);
}

TEST_CASE("a job on a card can be cancelled at any stage", "[.cuda]") {
    open_card();
    const Cloth cloth = banner(19, 11, 7);
    Job job(cloth, 3);
    const std::string last = GENERATE("Sampling", "Solving", "Measuring");
    job.listener = [&](const char* stage, double) { return stage != last; };
    CHECK_THROWS_AS(job.bake(DeviceKind::automatic), Cancelled);
}

// The cases that have their data beside the file in BONEWRIGHT_TEST_BASELINES.
TEST_CASE("a card meets the accuracy thresholds, and follows the CPU", "[.baselines]") {
    open_card();
    const char* named = std::getenv("BONEWRIGHT_TEST_BASELINES");
    REQUIRE(named != nullptr);
    const std::filesystem::path list = named;
    for (const nlohmann::json& entry : nlohmann::json::parse(std::ifstream(list))) {
        const std::filesystem::path file = list.parent_path() / entry["file"].get<std::string>();
        if (!exists(file)) continue;
        const io::Source source = io::open_source(file, {});
        std::vector<std::vector<Vec3f>> frames(source.clips[0].frames, std::vector<Vec3f>(source.vertices));
        for (size_t frame = 0; frame < frames.size(); ++frame) source.clips[0].read(frame, frames[frame]);
        Job job(frames, source.faces.items, entry["bones"]);
        job.problem.rest = source.rest;

        const Report own = *job.bake(DeviceKind::cuda).report;
        const double cpu_mm = job.bake(DeviceKind::cpu).report->gaps.rms_mm;
        const double followed_mm = job.bake_from_same_clusters().report->gaps.rms_mm;
        const std::string row =
            text(file.stem().string(), ", ", job.options.bones, " bones: RMS mm ", cpu_mm, " on the CPU, ", followed_mm,
                 " from its clusters, ", own.gaps.rms_mm, " from the card's own");
        std::puts(row.c_str());
        INFO(row);
        const auto of = [&](const char* method, const char* figure) { return entry[method][figure].get<double>(); };
        // Whether a nearly exact fit goes on for its outliers turns on rounding, and that can halve its RMS gap.
        constexpr double nearly_exact_mm = 0.25;
        CHECK(followed_mm <= std::max(1.03 * cpu_mm, nearly_exact_mm));
        CHECK(own.gaps.rms_mm <= std::min(0.65 * of("dem_bones", "rms_mm"), of("dem_bones_tuned", "rms_mm")));
        CHECK(own.gaps.typical_mm <= std::max(0.65 * of("dem_bones", "typical_mm"), 1.0));
        CHECK(own.gaps.typical_mm <= std::max(1.3 * of("trial", "typical_mm"), 1.5));
        CHECK(own.gaps.worst_mm <= 0.8 * of("dem_bones", "worst_mm"));
        CHECK(own.surface.facet_deg.value() <= of("dem_bones", "facet_deg"));
        CHECK(own.surface.shading_deg.value() <= 1.2 * of("dem_bones", "shading_deg"));
        CHECK(own.surface.rest_stretch.value() <= 1.5);
    }
}
