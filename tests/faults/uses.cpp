#include "uses.hpp"

#include <algorithm>
#include <memory>

#include "../cpp/arm.hpp"
#include "../cpp/motions.hpp"
#include "allocations.hpp"

using namespace bw;
using namespace bw::io;

namespace {

using JobHandle = std::unique_ptr<bw_job, Destroy<bw_job_destroy>>;

template <class Function, class... Arguments> void attempt(Function function, Arguments... arguments) {
    bw_error error;
    const bw_status status = (InLibrary(), function(arguments..., &error));
    if (status != BW_OK) throw Failure{status, error.message};
}

template <class Function, class... Arguments> void insist(Function function, Arguments... arguments) {
    if ((InLibrary(), function(arguments..., nullptr)) == BW_OUT_OF_MEMORY) call(function, arguments...);
}

template <class Options> Options defaults(void (*fill)(Options*, size_t)) {
    Options options;
    fill(&options, sizeof options);
    return options;
}

template <class Number> std::string bytes_of(const std::vector<Number>& numbers) {
    return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

std::vector<float> played(const bw_model* model) {
    size_t vertices = 0;
    for (size_t mesh = 0; mesh < get<bw_model_counts>(bw_model_get_counts, model).meshes; ++mesh)
        vertices += get<bw_mesh>(bw_model_get_mesh, model, mesh).vertex_count;
    std::vector<float> positions(3 * vertices);
    call(bw_model_play, model, 0, 0.7, positions.data(), nullptr);
    return positions;
}

/// The outputs of a call. Whatever it leaves in them is freed.
struct Outputs {
    bw_model* model = nullptr;
    bw_report* report = nullptr;

    Outputs() = default;
    Outputs(const Outputs&) = delete;
    Outputs& operator=(const Outputs&) = delete;
    ~Outputs() {
        bw_model_destroy(model);
        bw_report_destroy(report);
    }

    /// The report but for its time, and the model as it plays.
    [[nodiscard]] std::string summary() const {
        const char* json = "";
        if (report != nullptr) call(bw_report_get_json, report, &json);
        std::string all = json;
        for (const char* time : {"solve_seconds", "fit_seconds"})
            if (const size_t at = all.find(time); at != std::string::npos) all.erase(at, all.find('\n', at) - at);
        return model == nullptr ? all : all + bytes_of(played(model));
    }
};

template <class Function, class... Arguments> std::string solved(Function function, Arguments... arguments) {
    Outputs outputs;
    attempt(function, arguments..., &outputs.model, &outputs.report);
    return outputs.summary();
}

template <class Function, class... Arguments> std::string reported(Function function, Arguments... arguments) {
    Outputs outputs;
    attempt(function, arguments..., &outputs.report);
    return outputs.summary();
}

template <class Function, class... Arguments> std::string modelled(Function function, Arguments... arguments) {
    Outputs outputs;
    attempt(function, arguments..., &outputs.model);
    return outputs.summary();
}

const Cloth& cloth() {
    static const Cloth cloth = banner(6, 3, 4);
    return cloth;
}

/// Its frames are pushed, borrowed, pulled in turn and pulled in parallel.
ProblemHandle cloth_problem(const bw_model* rig = nullptr) {
    const bw_faces faces{cloth().triangles.data(), cloth().triangles.size(), nullptr, cloth().triangles.size() / 3};
    const bw_vectors first{cloth().frames[0].data(), cloth().vertices(), 0, BW_FLOAT};
    static constexpr bw_frame_callback pull = [](void*, size_t frame, float* out) {
        std::ranges::copy(cloth().frames[frame], reinterpret_cast<Vec3f*>(out));
        return 1;
    };
    const bw_frame_callback pull_later = [](void* user, size_t frame, float* out) {
        return pull(user, frame + 1, out);
    };
    bw_problem* problem = nullptr;
    insist(bw_problem_create, cloth().vertices(), &faces, &problem);
    insist(bw_problem_set_rest, problem, &first, nullptr);
    insist(bw_problem_add_clip, problem, "", 3.0);
    insist(bw_problem_push_frame, problem, &first);
    insist(bw_problem_borrow_frame, problem, &first);
    insist(bw_problem_pull_frames, problem, 1U, pull, nullptr);
    insist(bw_problem_pull_frames_in_parallel, problem, cloth().frames.size() - 1, pull_later, nullptr);
    const bw_rig whole{sizeof whole, rig, nullptr, 0, nullptr, 0, {}};
    if (rig != nullptr) insist(bw_problem_set_rig, problem, &whole);
    return ProblemHandle(problem);
}

/// Its first frame is collapsed, a vertex is thrown off on another, and then it teleports.
ProblemHandle odd_problem() {
    Cloth odd = banner(6, 3, 8);
    std::ranges::fill(odd.frames[0], Vec3f::zero());
    odd.frames[2][7].y += 1e4F;
    for (std::vector<Vec3f>& frame : std::span(odd.frames).subspan(5))
        for (Vec3f& position : frame) position.x += 50;

    const bw_faces faces{odd.triangles.data(), odd.triangles.size(), nullptr, odd.triangles.size() / 3};
    bw_problem* made = nullptr;
    insist(bw_problem_create, odd.vertices(), &faces, &made);
    insist(bw_problem_add_clip, made, "", 3.0);
    for (const std::vector<Vec3f>& frame : odd.frames) {
        const bw_vectors positions{frame.data(), frame.size(), 0, BW_FLOAT};
        insist(bw_problem_push_frame, made, &positions);
    }
    return ProblemHandle(made);
}

/// Piece by piece.
ModelHandle copy_of(const bw_model* model) {
    const auto counts = get<bw_model_counts>(bw_model_get_counts, model);
    std::vector<bw_node> nodes(counts.nodes);
    for (size_t node = 0; node < counts.nodes; ++node) nodes[node] = get<bw_node>(bw_model_get_node, model, node);
    bw_model* copy = nullptr;
    insist(bw_model_create, nodes.data(), nodes.size(), &copy);
    const auto mesh = get<bw_mesh>(bw_model_get_mesh, model, 0U);
    insist(bw_model_add_mesh, copy, &mesh);
    for (size_t index = 0; index < mesh.shape_count; ++index) {
        const auto shape = get<bw_shape>(bw_model_get_shape, model, 0U, index);
        insist(bw_model_add_shape, copy, 0U, &shape);
    }

    insist(bw_model_add_clip, copy, "A name too long to be stored in place");
    for (size_t index = 0; index < get<bw_clip>(bw_model_get_clip, model, 0U).channel_count; ++index) {
        const auto channel = get<bw_channel>(bw_model_get_channel, model, 0U, index);
        insist(bw_model_add_channel, copy, &channel);
    }
    return ModelHandle(copy);
}

ProblemHandle with_extras(ProblemHandle problem) {
    const std::vector<float> importance(cloth().vertices(), 1);
    const uint32_t pins[] = {0, 1};
    const bw_vectors positions{cloth().frames[0].data(), 3, 0, BW_FLOAT};
    const uint32_t corners[] = {0, 1, 2};
    const bw_faces faces{corners, 3, nullptr, 1};
    const bw_target target{sizeof target, "Badge", &positions, nullptr, &faces, 1, 0};
    insist(bw_problem_set_importance, problem.get(), importance.data(), importance.size());
    insist(bw_problem_set_pins, problem.get(), pins, std::size(pins));
    insist(bw_problem_add_target, problem.get(), &target);
    return problem;
}

ProblemHandle with_collider(ProblemHandle problem) {
    const bw_collider forearm{sizeof forearm, nullptr, 1, {0, 0.2, 0, 0, 0.4, 0}, {0.05, 0.04}};
    insist(bw_problem_set_colliders, problem.get(), &forearm, 1U);
    return problem;
}

ProblemHandle as_face(ProblemHandle problem) {
    const char* const shapes[] = {"Smile", "Frown", "Blink", "Pout", "Sneer"};
    insist(bw_problem_set_shapes, problem.get(), shapes, std::size(shapes));
    return problem;
}

ProblemHandle going_on_from(const bw_model* model, bw_keep keep, ProblemHandle problem) {
    auto start = sized<bw_start>();
    start.keep = keep;
    start.model = model;
    insist(bw_problem_set_start, problem.get(), &start);
    return problem;
}

bw_budget_options with_helper_bone(bw_budget_options options) {
    options.influences = 2;
    options.helper_bones = 1;
    options.deformer = BW_DEFORMER_DELTA_MUSH;
    options.smoothing = 2;
    return options;
}

/// What the uses start from. They only read it.
struct Given {
    bw_solve_options solve = defaults(bw_default_solve_options);
    bw_budget_options budget = defaults(bw_default_budget_options);
    bw_correct_options correct = defaults(bw_default_correct_options);
    ModelHandle character = arm(7, 3), animations = copy_of(character.get());
    ProblemHandle odd = odd_problem(), flexed = smoothed_flex(character.get(), 2);
    ProblemHandle problem = cloth_problem(), dressed = cloth_problem(character.get());
    ProblemHandle pinned = with_extras(cloth_problem()), face = as_face(cloth_problem());
    Outputs baked, with_target, corrected;
    std::vector<ProblemHandle> started; ///< for each `bw_keep`
    DriversHandle drivers;
    Outputs helped, worn; ///< the character with a helper bone, and that with a garment
    ProblemHandle on_worn;
    DriversHandle bone_drivers;

    Given() {
        solve.bones = 3;
        solve.iterations = 2;
        budget.influences = 1;
        budget.fps = correct.fps = 2;
        correct.sample_every_deg = 90;
        correct.mixed_poses = 0;
        correct.smoothing = 2;
        correct.max_keys = 3;
        call(bw_bake, problem.get(), &solve, nullptr, nullptr, &baked.model, nullptr);
        call(bw_bake, pinned.get(), &solve, nullptr, nullptr, &with_target.model, nullptr);
        call(bw_correct, character.get(), &correct, nullptr, &corrected.model, nullptr);
        for (const bw_keep keep : {BW_KEEP_NOTHING, BW_KEEP_BONES, BW_KEEP_WEIGHTS})
            started.push_back(going_on_from(with_target.model, keep, cloth_problem()));
        drivers = make<DriversHandle>(bw_model_get_drivers, corrected.model);

        const bw_budget_options helping = with_helper_bone(budget);
        call(bw_budget, character.get(), &helping, nullptr, &helped.model, nullptr);
        bw_solve_options detailed = solve;
        detailed.detail_keys = 1;
        call(bw_bake, with_collider(cloth_problem(helped.model)).get(), &detailed, nullptr, nullptr, &worn.model,
             nullptr);
        on_worn = going_on_from(worn.model, BW_KEEP_NOTHING, cloth_problem());
        bone_drivers = make<DriversHandle>(bw_model_get_drivers, worn.model);
    }
};

const Given& given() {
    static const Given given;
    return given;
}

template <class Start, class... Inputs> std::string solved_beside(Start start, Inputs... inputs) {
    JobHandle job;
    Outputs outputs;
    attempt([&](bw_error* error) { // as one call, since the job's thread runs on between the two
        bw_job* started = nullptr;
        const bw_status status = start(inputs..., &started, error);
        job.reset(started);
        return status != BW_OK ? status : bw_job_finish(started, &outputs.model, &outputs.report, error);
    });
    return outputs.summary();
}

std::string bake_beside(bw_run_options run) {
    run.fail_above_mm = 0.001;
    return solved_beside(bw_bake_start, given().problem.get(), &given().solve, nullptr, &run);
}

std::string bake_with_everything(const bw_run_options& run) {
    auto solve = given().solve;
    auto keys = defaults(bw_default_key_options);
    solve.bones = 4;
    solve.max_gap_mm = 5;
    keys.tolerance_mm = 2;
    keys.loop = 1;
    return solved(bw_bake, given().pinned.get(), &solve, &keys, &run);
}

std::string bake_with_detail(const bw_run_options& run) {
    const char* const clips[] = {"auto"};
    auto solve = given().solve;
    auto keys = defaults(bw_default_key_options);
    solve.detail_keys = 2;
    solve.bone_scale = BW_BONE_SCALE_AXES;
    keys.positive_amounts = 1;
    keys.find_loop_seconds = 1;
    const std::string found = solved(bw_bake, given().pinned.get(), &solve, &keys, &run);
    keys.find_loop_seconds = 0;
    keys.loop_clips = clips;
    keys.loop_clip_count = std::size(clips);
    return found + solved(bw_bake, given().odd.get(), &solve, &keys, &run);
}

std::string bake_chains_and_springs(const bw_run_options& run) {
    auto solve = given().solve;
    solve.skeleton = BW_SKELETON_CHAINS;
    solve.iterations = 1;
    const std::string chains = solved(bw_bake, given().odd.get(), &solve, nullptr, &run);
    solve.springs = 1;
    return chains + solved(bw_bake, given().dressed.get(), &solve, nullptr, &run);
}

std::string bake_without_driver(const bw_run_options& run) {
    auto keys = defaults(bw_default_key_options);
    keys.other_clips = BW_OTHER_CLIPS_REST;
    return solved(bw_bake, given().dressed.get(), &given().solve, &keys, &run);
}

std::string bake_odd_source(const bw_run_options& run) {
    auto keys = defaults(bw_default_key_options);
    keys.every = 2;
    keys.fps = 5;
    return solved(bw_bake, given().odd.get(), &given().solve, &keys, &run);
}

template <bw_keep keep> std::string bake_from_start(const bw_run_options& run) {
    auto solve = defaults(bw_default_solve_options);
    solve.iterations = 2;
    return solved(bw_bake, given().started[keep].get(), &solve, nullptr, &run);
}

std::string budget_with_helpers(const bw_run_options& run) {
    const bw_budget_options options = with_helper_bone(given().budget);
    return solved(bw_budget, given().character.get(), &options, &run);
}

/// In a clip of another name, which has no solved keyframes.
std::string drive_bones(const bw_run_options& run) {
    return solved_beside(bw_drive_start, given().worn.model, given().bone_drivers.get(), given().animations.get(),
                         &given().correct, &run);
}

std::string step_bones(const bw_run_options& /*run*/) {
    const std::string json = get<bw_drivers_info>(bw_drivers_get_info, given().bone_drivers.get()).json;
    bw_drivers* read = nullptr;
    attempt(bw_drivers_from_json, json.data(), json.size(), &read);
    const DriversHandle table(read);
    bw_player* made = nullptr;
    attempt(bw_player_create, read, given().worn.model, &made);
    const std::unique_ptr<bw_player, Destroy<bw_player_destroy>> player(made);
    std::vector<double> local(12 * get<bw_model_counts>(bw_model_get_counts, given().worn.model).nodes);
    for (const double seconds : {0.0, 0.1}) {
        call(bw_model_pose, given().worn.model, 0, seconds, local.data(), nullptr);
        attempt(bw_player_step, made, seconds, nullptr, local.data(), nullptr);
    }
    return bytes_of(local);
}

std::string write_page(bw_run_options run) {
    run.preview_bytes = 1 << 16;
    Outputs outputs;
    attempt(bw_measure, given().problem.get(), given().baked.model, &run, &outputs.report);
    size_t bytes = 0;
    const bw_write_callback count = [](void* user, const void*, size_t more) {
        *static_cast<size_t*>(user) += more;
        return 1;
    };
    attempt(bw_report_write_html, outputs.report, nullptr, count, &bytes);
    return text(bytes);
}

std::string correct_for_engine(const bw_run_options& run) {
    bw_correct_options options = given().correct;
    const uint32_t skipped = 0;
    options.engine = BW_ENGINE_UNREAL;
    options.smoothing = defaults(bw_default_correct_options).smoothing;
    options.max_keys = 0;
    options.mixed_poses = 2; // which brings all the validation poses
    options.skip_vertices = &skipped;
    options.skip_vertex_count = 1;
    return solved(bw_correct, given().character.get(), &options, &run);
}

template <bw_target_kind Kind> std::string correct_to_target(const bw_run_options& run) {
    bw_correct_options options = defaults(bw_default_correct_options);
    options.target = given().flexed.get();
    options.target_kind = Kind;
    return solved(bw_correct, given().character.get(), &options, &run);
}

std::string smooth(const bw_run_options& run) {
    std::vector<float> positions = played(given().character.get());
    attempt(bw_delta_mush, given().character.get(), &given().correct, &run, positions.data(), 1U, positions.size() / 3);
    return bytes_of(positions);
}

std::string read_table(const bw_run_options& /*run*/) {
    const std::string json = get<bw_drivers_info>(bw_drivers_get_info, given().drivers.get()).json;
    bw_drivers* read = nullptr;
    attempt(bw_drivers_from_json, json.data(), json.size(), &read);
    const DriversHandle table(read);
    const auto info = get<bw_drivers_info>(bw_drivers_get_info, read);
    std::vector<float> amounts(info.keys);
    attempt(bw_drivers_play, read, given().character.get(), 0, 0.5, amounts.data());
    return info.json + bytes_of(amounts);
}

std::string play(const bw_run_options& /*run*/) {
    const bw_model* model = given().corrected.model;
    std::vector<float> positions = played(model);
    std::vector<double> matrices(12 * get<bw_model_counts>(bw_model_get_counts, model).nodes);
    std::vector<double> angles(3 * get<bw_channel>(bw_model_get_channel, model, 0U, 0U).key_count);
    attempt(bw_model_play, model, 0, 0.3, positions.data(), nullptr);
    attempt(bw_model_pose, model, 0, 0.3, nullptr, matrices.data());
    attempt(bw_model_get_euler, model, 0U, 0U, angles.data());
    return bytes_of(positions) + bytes_of(matrices) + bytes_of(angles);
}

std::string refuse_job(const bw_run_options& run) {
    bw_run_options tight = run;
    tight.max_memory = 1;
    try {
        return solved(bw_bake, given().problem.get(), nullptr, nullptr, &tight);
    } catch (const Failure& failure) {
        if (failure.status != BW_OVER_MEMORY_LIMIT) throw;
        return failure.message;
    }
}

std::string set_options_by_name(const bw_run_options& /*run*/) {
    bw_options* made = nullptr;
    attempt(bw_options_create, BW_TOOL_BUDGET, &made);
    const std::unique_ptr<bw_options, Destroy<bw_options_destroy>> options(made);
    const char* const names[] = {"A name too long to be stored in place", "Bone_001"};
    attempt(bw_options_set_names, made, "clips", names, 2U);
    attempt(bw_options_set_text, made, "cuda_module", names[0]);
    attempt(bw_options_set_text, made, "engine", "unreal");
    attempt(bw_options_set_number, made, "influences", 6);
    attempt(bw_options_check, made);
    size_t number = 0;
    attempt(bw_find_free_prefix, "Bone", 4U, names, 2U, &number);
    return get<bw_option_structs>(bw_options_get_structs, made).budget->clips[0] + std::to_string(number);
}

std::string ask_for_card(const bw_run_options& run) {
    bw_run_options without_module = run;
    without_module.cuda_module = "there is no module at this path";
    auto info = sized<bw_device_info>();
    attempt(bw_get_device, 1U, &without_module, &info);
    return info.reason;
}

} // namespace

const std::vector<Use>& uses() {
    using Run = const bw_run_options&;
    static const Given& g = given();
    static const std::vector<Use> all{
        {"bake", [](Run run) { return solved(bw_bake, g.problem.get(), &g.solve, nullptr, &run); }},
        {"bake on a rig", bake_without_driver},
        {"fit a garment's driver", [](Run run) { return solved(bw_bake, g.dressed.get(), &g.solve, nullptr, &run); },
         149},
        {"bake as a job", bake_beside},
        {"bake with a largest gap, a loop, a tolerance, pins and a target", bake_with_everything},
        {"bake with detail keys, scale and chosen loops", bake_with_detail, 13},
        {"bake chains and springs", bake_chains_and_springs, 307},
        {"bake an odd source", bake_odd_source},
        {"bake a face", [](Run run) { return solved(bw_bake, g.face.get(), &g.solve, nullptr, &run); }, 11},
        {"refine a bake", bake_from_start<BW_KEEP_NOTHING>},
        {"bake to given bones", bake_from_start<BW_KEEP_BONES>},
        {"bake to given weights", bake_from_start<BW_KEEP_WEIGHTS>},
        {"budget with helper bones", budget_with_helpers, 37},
        {"write a page", write_page},
        {"budget", [](Run run) { return solved(bw_budget, g.character.get(), &g.budget, &run); }},
        {"correct", [](Run run) { return solved(bw_correct, g.character.get(), &g.correct, &run); }},
        {"correct for an engine", correct_for_engine, 307},
        {"correct to a clip", correct_to_target<BW_TARGET_KIND_CLIPS>, 307},
        {"correct to sculpts", correct_to_target<BW_TARGET_KIND_SCULPTS>},
        {"find joints", [](Run run) { return reported(bw_find_joints, g.character.get(), &g.correct, &run); }},
        {"measure", [](Run run) { return reported(bw_measure, g.problem.get(), g.baked.model, &run); }},
        {"compare", [](Run run) { return reported(bw_compare, g.problem.get(), g.dressed.get(), &run); }},
        {"list poses", [](Run run) { return modelled(bw_list_poses, g.character.get(), &g.correct, &run); }},
        {"drive",
         [](Run) { return modelled(bw_drive, g.corrected.model, g.drivers.get(), g.character.get(), &g.correct); }},
        {"drive as a job",
         [](Run run) {
             return solved_beside(bw_drive_start, g.corrected.model, g.drivers.get(), g.character.get(), &g.correct,
                                  &run);
         }},
        {"drive a garment and a helper bone", drive_bones},
        {"drive a simulated clip",
         [](Run) { return modelled(bw_drive, g.worn.model, g.bone_drivers.get(), g.character.get(), &g.correct); }},
        {"step a garment and a helper bone", step_bones, 7},
        {"refine a garment", [](Run run) { return solved(bw_bake, g.on_worn.get(), &g.solve, nullptr, &run); }},
        {"smooth", smooth},
        {"read a driver table", read_table},
        {"play", play},
        {"refuse a job", refuse_job},
        {"set options by name", set_options_by_name},
        {"ask for a card", ask_for_card},
    };
    return all;
}

std::string build_with_second_tries() {
    const ModelHandle character = copy_of(given().corrected.model);
    insist(bw_model_set_drivers, character.get(), given().drivers.get());
    Outputs outputs;
    going_on_from(given().baked.model, BW_KEEP_BONES, as_face(cloth_problem()));
    const ProblemHandle problem = with_collider(with_extras(cloth_problem(character.get())));
    call(bw_bake, problem.get(), &given().solve, nullptr, nullptr, &outputs.model, nullptr);
    return outputs.summary();
}
