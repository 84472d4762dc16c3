// The C API as a host uses it. These also run under the sanitizers, and so take the solver through whole jobs.
#include <cstring>
#include <future>
#include <set>
#include <span>
#include <thread>

#include <catch2/catch.hpp>

#include "core/lists.hpp"
#include "io/library.hpp"
#include "motions.hpp"

using namespace bw;
using namespace bw::io;
using Catch::Contains;

namespace {

const Cloth& cloth() {
    static const Cloth cloth = banner(60, 40, 23); // more vertices and frames than the solver samples
    return cloth;
}

bw_vectors vectors_of(const std::vector<Vec3f>& frame) { return {frame.data(), frame.size(), 0, BW_FLOAT}; }

ProblemHandle empty_problem() {
    const bw_faces faces{cloth().triangles.data(), cloth().triangles.size(), nullptr, cloth().triangles.size() / 3};
    auto problem = make<ProblemHandle>(bw_problem_create, cloth().vertices(), &faces);
    call(bw_problem_add_clip, problem.get(), "Wind", 24.0);
    return problem;
}

ProblemHandle borrowed_problem() {
    ProblemHandle problem = empty_problem();
    for (const std::vector<Vec3f>& frame : cloth().frames) {
        const bw_vectors positions = vectors_of(frame);
        call(bw_problem_borrow_frame, problem.get(), &positions);
    }
    return problem;
}

ProblemHandle pulled_problem(std::vector<size_t>& asked) {
    ProblemHandle problem = empty_problem();
    const bw_frame_callback pull = [](void* user, size_t frame, float* out) {
        static_cast<std::vector<size_t>*>(user)->push_back(frame);
        std::memcpy(out, cloth().frames[frame].data(), cloth().vertices() * sizeof(Vec3f));
        return 1;
    };
    call(bw_problem_pull_frames, problem.get(), cloth().frames.size(), pull, &asked);
    return problem;
}

struct Options {
    bw_solve_options solve{};
    bw_run_options run{};

    Options() {
        bw_default_solve_options(&solve, sizeof solve);
        bw_default_run_options(&run, sizeof run);
        solve.bones = 6;
    }
};

struct Baked {
    ModelHandle model;
    ReportHandle report;

    [[nodiscard]] bw_gaps gaps() const { return get<bw_gaps>(bw_report_get_gaps, report.get()); }

    /// Every number that was solved.
    [[nodiscard]] std::vector<float> numbers() const {
        const auto mesh = get<bw_mesh>(bw_model_get_mesh, model.get(), 0U);
        std::vector<float> all(mesh.positions, mesh.positions + 3 * mesh.vertex_count);
        for (const bw_influence& slot : std::span(mesh.skin, mesh.vertex_count * mesh.influences))
            all.insert(all.end(), {float(slot.joint), slot.weight});
        for (size_t i = 0; i < get<bw_clip>(bw_model_get_clip, model.get(), 0U).channel_count; ++i) {
            const auto channel = get<bw_channel>(bw_model_get_channel, model.get(), 0U, i);
            all.insert(all.end(), channel.values, channel.values + channel.value_count);
        }
        all.push_back(float(gaps().rms_mm));
        return all;
    }
};

template <class Function, class... Arguments> Baked results_of(Function function, Arguments... arguments) {
    bw_model* model = nullptr;
    bw_report* report = nullptr;
    call(function, arguments..., &model, &report);
    return {ModelHandle(model), ReportHandle(report)};
}

Baked bake(const ProblemHandle& problem, const Options& options = {}) {
    return results_of(bw_bake, problem.get(), &options.solve, nullptr, &options.run);
}

bool is_usual(const Baked& baked) {
    static const std::vector<float> usual = bake(borrowed_problem()).numbers();
    return baked.numbers() == usual;
}

using JobHandle = std::unique_ptr<bw_job, Destroy<bw_job_destroy>>;

} // namespace

TEST_CASE("the result is the same at any thread count", "[api]") {
    Options options;
    options.run.threads = GENERATE(1U, 3U, 16U);
    CHECK(is_usual(bake(borrowed_problem(), options)));
}

TEST_CASE("every quality and number of influences beats the quick method", "[api]") {
    Options options;
    options.solve.quality = GENERATE(Catch::Generators::as<bw_quality>{}, BW_QUALITY_FAST, BW_QUALITY_BEST);
    options.solve.influences = GENERATE(1U, 12U);
    options.solve.bones = 14;
    options.solve.iterations = 4;
    const Baked baked = bake(borrowed_problem(), options);
    CHECK(baked.gaps().rms_mm < get<bw_gaps>(bw_report_get_baseline, baked.report.get()).rms_mm / 5);
}

TEST_CASE("a host's scheduler takes the place of our threads", "[api]") {
    size_t calls = 0;
    Options options;
    options.run.threads = 3;
    options.run.scheduler_user = &calls;
    options.run.scheduler = [](void* user, uint32_t count, bw_task task, void* context) {
        ++*static_cast<size_t*>(user);
        std::thread other(task, context, 0);
        for (uint32_t i = count; i-- > 1;) task(context, i);
        other.join();
    };
    CHECK(is_usual(bake(borrowed_problem(), options)));
    CHECK(calls > 10);
}

TEST_CASE("several solves share one problem at once", "[api]") {
    const ProblemHandle problem = borrowed_problem();
    std::vector<std::future<Baked>> solves(3);
    for (std::future<Baked>& solve : solves) solve = std::async(std::launch::async, [&] { return bake(problem); });
    for (std::future<Baked>& solve : solves) CHECK(is_usual(solve.get()));
}

TEST_CASE("frames may be pushed, pulled, strided or double", "[api]") {
    SECTION("pushed, from memory that then goes") {
        const ProblemHandle problem = empty_problem();
        for (std::vector<Vec3f> frame : cloth().frames) {
            const bw_vectors positions = vectors_of(frame);
            call(bw_problem_push_frame, problem.get(), &positions);
            frame.assign(frame.size(), {});
        }
        CHECK(is_usual(bake(problem)));
    }
    SECTION("pulled once each, in order") {
        std::vector<size_t> asked;
        CHECK(is_usual(bake(pulled_problem(asked))));
        CHECK(asked.size() == cloth().frames.size());
        CHECK(std::ranges::is_sorted(asked));
    }
    SECTION("doubles with a stride") {
        const ProblemHandle problem = empty_problem();
        std::vector<std::vector<double>> wide;
        for (const std::vector<Vec3f>& frame : cloth().frames) {
            std::vector<double>& numbers = wide.emplace_back();
            for (const Vec3f& p : frame) numbers.insert(numbers.end(), {p.x, p.y, p.z, NAN});
            const bw_vectors positions{numbers.data(), frame.size(), 4 * sizeof(double), BW_DOUBLE};
            call(bw_problem_borrow_frame, problem.get(), &positions);
        }
        CHECK(is_usual(bake(problem)));
    }
}

TEST_CASE("frames that do not fit are streamed if they are pulled, and refused if not", "[api]") {
    Options options;
    const bw_problem_size size{sizeof size, cloth().vertices(), cloth().triangles.size(), cloth().frames.size(), 0};
    call(bw_estimate_bake, &size, &options.solve, nullptr, &options.run, &options.run.max_memory);
    CHECK(is_usual(bake(borrowed_problem(), options)));

    options.run.max_memory -= 12 * cloth().vertices() * sizeof(Vec3f);
    CHECK_THROWS_WITH(bake(borrowed_problem(), options), Contains("needs") && Contains("MB") && Contains("pulled"));

    std::vector<size_t> asked;
    const Baked streamed = bake(pulled_problem(asked), options);
    CHECK(asked.size() > 3 * cloth().frames.size());
    CHECK(streamed.gaps().rms_mm == Approx(bake(borrowed_problem()).gaps().rms_mm).epsilon(0.2));
    const auto measured = make<ReportHandle>(bw_measure, borrowed_problem().get(), streamed.model.get(), nullptr);
    CHECK(get<bw_gaps>(bw_report_get_gaps, measured.get()).rms_mm == streamed.gaps().rms_mm);
}

TEST_CASE("progress rises to one, and any report can cancel", "[api]") {
    struct Watch {
        std::vector<double> done;
        std::set<std::string> stages;
        size_t limit = SIZE_MAX;
    } watch;
    Options options;
    options.run.progress_user = &watch;
    options.run.progress = [](void* user, const char* stage, double done) {
        Watch& w = *static_cast<Watch*>(user);
        w.done.push_back(done);
        w.stages.insert(stage);
        return int32_t(w.done.size() < w.limit);
    };
    const ProblemHandle problem = borrowed_problem();
    bake(problem, options);
    CHECK(std::ranges::is_sorted(watch.done));
    CHECK(watch.done.back() == 1);
    CHECK(watch.stages.size() >= 5);

    const size_t reports = watch.done.size();
    for (const size_t limit : {size_t(1), size_t(6), reports / 2, reports - 6, reports - 2, reports}) {
        watch = {{}, {}, limit};
        CHECK_THROWS_AS(bake(problem, options), io::Cancelled);
        CHECK(watch.done.size() == limit);
    }
}

TEST_CASE("a job runs beside its host, and outlives its problem", "[api]") {
    Options options;
    SECTION("to the end") {
        const auto job =
            make<JobHandle>(bw_bake_start, borrowed_problem().get(), &options.solve, nullptr, &options.run);
        while (get<bw_job_state>(bw_job_poll, job.get(), 0.001).ended == 0) {
        }
        CHECK(get<bw_job_state>(bw_job_poll, job.get(), 0.0).done == 1);
        CHECK(is_usual(results_of(bw_job_finish, job.get())));
    }
    SECTION("or until it is cancelled or destroyed") {
        options.solve.iterations = 10'000;
        const auto job =
            make<JobHandle>(bw_bake_start, borrowed_problem().get(), &options.solve, nullptr, &options.run);
        make<JobHandle>(bw_bake_start, borrowed_problem().get(), &options.solve, nullptr, &options.run);
        call(bw_job_cancel, job.get());
        CHECK_THROWS_AS(results_of(bw_job_finish, job.get()), io::Cancelled);
    }
}

TEST_CASE("options from an older or a newer header work", "[api]") {
    const ProblemHandle problem = borrowed_problem();
    SECTION("shorter: the rest are defaults") {
        Options options;
        options.solve.struct_size = offsetof(bw_solve_options, engine);
        options.solve.smoothness = -1;
        CHECK(is_usual(bake(problem, options)));
    }
    SECTION("longer: unless they ask for something new") {
        struct {
            bw_solve_options known;
            uint64_t added = 1;
        } newer;
        bw_default_solve_options(&newer.known, sizeof newer);
        newer.known.bones = 6;
        CHECK(is_usual(results_of(bw_bake, problem.get(), &newer.known, nullptr, nullptr)));
        newer.added = 1;
        CHECK_THROWS_WITH(results_of(bw_bake, problem.get(), &newer.known, nullptr, nullptr), Contains("lacks"));
    }
}

TEST_CASE("a bake can be the rig of another, and the character of a budget", "[api]") {
    const Baked character = bake(borrowed_problem());
    const ProblemHandle problem = borrowed_problem();
    // Left to choose, it would follow only two of these bones, and whether it came closer would be chance.
    const std::vector<uint32_t> bones =
        first_indices(get<bw_model_counts>(bw_model_get_counts, character.model.get()).nodes);
    const bw_rig rig{sizeof rig, character.model.get(), bones.data(), bones.size(), nullptr, 0, {}};
    call(bw_problem_set_rig, problem.get(), &rig);
    const Baked dressed = bake(problem);
    CHECK(get<bw_model_counts>(bw_model_get_counts, dressed.model.get()).meshes == 2);
    CHECK(dressed.gaps().rms_mm < 0.9 * character.gaps().rms_mm);

    bw_budget_options options;
    bw_default_budget_options(&options, sizeof options);
    options.influences = 2;
    const ProblemHandle target = borrowed_problem();
    options.target = GENERATE(false, true) ? target.get() : nullptr;
    options.helper_bones = GENERATE(0U, 1U);
    if (options.target == nullptr && options.helper_bones > 0) options.deformer = BW_DEFORMER_DELTA_MUSH;
    const auto job = make<JobHandle>(bw_budget_start, character.model.get(), &options, nullptr);
    const Baked refitted = results_of(bw_job_finish, job.get());
    CHECK(get<bw_figures>(bw_report_get_figures, refitted.report.get()).influences == 2);
    CHECK(refitted.gaps().rms_mm < get<bw_gaps>(bw_report_get_baseline, refitted.report.get()).rms_mm);
}

TEST_CASE("bad arguments get a status and their cause", "[api]") {
    const ProblemHandle problem = empty_problem();
    CHECK_THROWS_WITH(bake(problem), Contains("no frames"));
    CHECK_THROWS_WITH(bake(nullptr), Contains("problem is NULL"));
    CHECK(bw_bake(nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) == BW_BAD_INPUT);
    CHECK_THROWS_WITH(call(bw_problem_add_clip, problem.get(), "", NAN), Contains("frame rate"));

    std::vector<Vec3f> frame = cloth().frames[0];
    bw_vectors positions = vectors_of(frame);
    call(bw_problem_push_frame, problem.get(), &positions);
    frame[77].y = NAN;
    call(bw_problem_push_frame, problem.get(), &positions);
    --positions.count;
    CHECK_THROWS_WITH(call(bw_problem_push_frame, problem.get(), &positions), Contains("frame 2 has 2399 vertices"));
    CHECK_THROWS_WITH(bake(problem), Contains("frame 1, vertex 77"));

    const uint32_t corners[] = {0, 1, 2, 0, 2, 9}, starts[] = {0, 4};
    const bw_faces out_of_range{corners, 6, nullptr, 2}, too_short{corners, 6, starts, 2};
    CHECK_THROWS_WITH(make<ProblemHandle>(bw_problem_create, 5U, &out_of_range), Contains("face 1 uses vertex 9"));
    CHECK_THROWS_WITH(make<ProblemHandle>(bw_problem_create, 10U, &too_short), Contains("at least 3"));

    Options unsized;
    unsized.solve.struct_size = 0;
    CHECK_THROWS_WITH(bake(problem, unsized), Contains("struct_size"));
}

TEST_CASE("frames that are pulled in parallel give the same result, and each is asked for once", "[api]") {
    std::vector<size_t> times_asked(cloth().frames.size());
    const ProblemHandle problem = empty_problem();
    const bw_frame_callback pull = [](void* user, size_t frame, float* out) {
        ++static_cast<size_t*>(user)[frame];
        std::memcpy(out, cloth().frames[frame].data(), cloth().vertices() * sizeof(Vec3f));
        return 1;
    };
    call(bw_problem_pull_frames_in_parallel, problem.get(), times_asked.size(), pull, times_asked.data());
    Options options;
    options.run.threads = 3;
    CHECK(is_usual(bake(problem, options)));
    CHECK(times_asked == std::vector<size_t>(times_asked.size(), 1));
}

TEST_CASE("a frame callback that fails ends the job, which names the earliest such frame", "[api]") {
    const ProblemHandle problem = empty_problem();
    const bw_frame_callback fail = [](void*, size_t frame, float*) { return int32_t(frame < 3); };
    call(GENERATE(&bw_problem_pull_frames, &bw_problem_pull_frames_in_parallel), problem.get(), 8U, fail, nullptr);
    bw_model* model = nullptr;
    bw_error error;
    CHECK(bw_bake(problem.get(), nullptr, nullptr, nullptr, &model, nullptr, &error) == BW_FAILED);
    CHECK_THAT(error.message, Contains("frame 3"));
    CHECK(model == nullptr);
}
