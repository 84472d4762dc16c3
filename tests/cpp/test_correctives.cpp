// Correctives through the C API, to take each stage under the sanitizers. The Python tests check its figures.
#include <set>

#include <catch2/catch.hpp>

#include "arm.hpp"

using namespace bw;
using namespace bw::io;

namespace {

constexpr uint32_t rings = 13, sides = 7, vertices = rings * sides;

struct Correction {
    bw_correct_options options{};
    bw_run_options run{};
    ModelHandle model;
    ReportHandle report;

    Correction() {
        bw_default_correct_options(&options, sizeof options);
        bw_default_run_options(&run, sizeof run);
        options.mixed_poses = 40;
        options.smoothing = 5;
    }

    Correction& of(const ModelHandle& character) {
        bw_model* made = nullptr;
        bw_report* measured = nullptr;
        call(bw_correct, character.get(), &options, &run, &made, &measured);
        model.reset(made);
        report.reset(measured);
        return *this;
    }

    [[nodiscard]] double gap_left() const {
        return get<bw_gaps>(bw_report_get_gaps, report.get()).rms_mm /
               get<bw_gaps>(bw_report_get_baseline, report.get()).rms_mm;
    }
};

std::vector<float> played(const ModelHandle& model, double seconds) {
    std::vector<float> positions(3 * vertices);
    call(bw_model_play, model.get(), 0, seconds, positions.data(), nullptr);
    return positions;
}

} // namespace

TEST_CASE("correctives are the same bits at any thread count", "[correctives]") {
    std::set<std::vector<float>> results;
    for (const uint32_t threads : {1U, 2U, 5U}) {
        Correction correction;
        correction.run.threads = threads;
        correction.options.max_keys = 12;
        CHECK(correction.of(arm(rings, sides)).gap_left() < 0.3);
        CHECK(get<bw_figures>(bw_report_get_figures, correction.report.get()).keys == 12);
        results.insert(played(correction.model, 0.7));
    }
    CHECK(results.size() == 1);
}

TEST_CASE("a host's own target gives what the same deformer does", "[correctives]") {
    const ModelHandle character = arm(rings, sides);
    Correction own, native;
    own.options.mixed_poses = native.options.mixed_poses = 0; // only the deformer is known in the validation poses
    const auto poses = make<ModelHandle>(bw_list_poses, character.get(), &own.options, nullptr);
    const auto target = make<ProblemHandle>(bw_problem_create, vertices, nullptr);
    call(bw_problem_add_clip, target.get(), "Poses", 1.0);
    for (int second = 0; second <= int(get<bw_clip>(bw_model_get_clip, poses.get(), size_t(0)).duration); ++second) {
        std::vector<float> positions = played(poses, second);
        call(bw_delta_mush, character.get(), &own.options, nullptr, positions.data(), size_t(1), vertices);
        const bw_vectors frame{positions.data(), vertices, 0, BW_FLOAT};
        call(bw_problem_push_frame, target.get(), &frame);
    }
    own.options.target = target.get();
    CHECK(own.of(character).gap_left() == Approx(native.of(character).gap_left()).epsilon(0.01));
}

TEST_CASE("an engine chooses the smoothing and the keys, and the report has their cost", "[correctives]") {
    Correction correction;
    const uint32_t skipped[] = {4 * sides}; // at the elbow
    bw_default_correct_options(&correction.options, sizeof correction.options);
    correction.options.engine = BW_ENGINE_UNREAL;
    std::tie(correction.options.skip_vertices, correction.options.skip_vertex_count) = std::pair(skipped, 1);
    const ModelHandle character = arm(rings, sides);
    CHECK(correction.of(character).gap_left() < 0.3);
    CHECK(played(correction.model, 1)[3 * skipped[0]] == Approx(played(character, 1)[3 * skipped[0]]));

    const auto figures = get<bw_figures>(bw_report_get_figures, correction.report.get());
    CHECK(figures.smoothing < 5);
    CHECK(get<bw_key_cost>(bw_report_get_key_cost, correction.report.get()).most_active <= figures.keys);
    CHECK(get<bw_key_step>(bw_report_get_key_step, correction.report.get(), size_t(0)).keys == 0);
    CHECK_THROWS_AS(get<bw_key_step>(bw_report_get_key_step, correction.report.get(), figures.key_steps), BadInput);
}

TEST_CASE("a target's frames are matched as a clip or as sculpts", "[correctives]") {
    const ModelHandle character = arm(rings, sides);
    for (const bw_target_kind kind : {BW_TARGET_KIND_CLIPS, BW_TARGET_KIND_SCULPTS}) {
        Correction correction;
        bw_default_correct_options(&correction.options, sizeof correction.options);
        const ProblemHandle target = smoothed_flex(character.get(), 4);
        correction.options.target = target.get();
        correction.options.target_kind = kind;
        CHECK(correction.of(character).gap_left() < 0.3);
    }
}

TEST_CASE("a table read back drives clips as the fit keyed them", "[correctives]") {
    const ModelHandle character = arm(rings, sides);
    Correction keyed, driven;
    driven.options.amounts = BW_AMOUNTS_DRIVEN;
    const auto made = make<DriversHandle>(bw_model_get_drivers, driven.of(character).model.get());
    const std::string json = get<bw_drivers_info>(bw_drivers_get_info, made.get()).json;
    const auto table = make<DriversHandle>(bw_drivers_from_json, json.data(), json.size());
    CHECK(played(driven.model, 0.5) == played(character, 0.5));
    CHECK(played(make<ModelHandle>(bw_drive, driven.model.get(), table.get(), character.get(), nullptr), 0.5) ==
          played(keyed.of(character).model, 0.5));
    for (size_t length = 0; length + 2 < json.size(); length += 97)
        CHECK_THROWS_AS(make<DriversHandle>(bw_drivers_from_json, json.data(), length), bw::io::BadInput);
}

TEST_CASE("correctives can be cancelled at each stage", "[correctives]") {
    for (const char* stage : {"Posing", "Fitting", "Keying", "Measuring"}) {
        Correction correction;
        correction.options.deformer = BW_DEFORMER_DUAL_QUATERNION;
        correction.run.progress_user = &stage;
        correction.run.progress = [](void* user, const char* now, double) {
            return int32_t(std::string(now) != *static_cast<const char**>(user));
        };
        CHECK_THROWS_AS(correction.of(arm(rings, sides)), bw::io::Cancelled);
    }
}
