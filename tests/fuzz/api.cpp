// Whatever the arguments, a call of the C API refuses them and says why, or gives a result that can be used.
// Most jobs are as small as they can be, since more rounds and vertices run the same code again.
#include <cstdio>
#include <cstring>
#include <numeric>
#include <span>
#include <tuple>

#include "choices.hpp"
#include "io/library.hpp"

using namespace bw::io;

namespace {

constexpr size_t most_fuzzed_vertices = 24, most_fuzzed_nodes = 5;
constexpr uint64_t fuzzed_memory = 32 << 20; // so a job that takes more than it promised breaks libFuzzer's limit
constexpr size_t most_reports = 300;         // after which a job is cancelled

void expect(bool condition, const char* what) {
    if (condition) return;
    std::fprintf(stderr, "Expected that %s\n", what);
    std::abort();
}

/// Returns whether it worked.
template <class Function, class... Arguments> bool tried(Function function, Arguments... arguments) {
    bw_error error{};
    const bw_status status = function(arguments..., &error);
    if (status == BW_FAILED || status == BW_OUT_OF_MEMORY) std::fprintf(stderr, "%s\n", error.message);
    expect(status != BW_FAILED && status != BW_OUT_OF_MEMORY, "a bad argument is refused as one");
    expect((status == BW_OK) == (error.message[0] == '\0'), "a refusal has a message");
    auto details = sized<bw_message>();
    expect((status != BW_OK) == (bw_error_get_message(&error, &details) == 1 && *details.code != '\0'),
           "a refusal has a code");
    return status == BW_OK;
}

template <class Options> Options defaults(void (*fill)(Options*, size_t)) {
    Options options;
    fill(&options, sizeof options);
    return options;
}

bw_vectors view(const std::vector<float>& numbers) { return {numbers.data(), numbers.size() / 3, 0, BW_FLOAT}; }

struct AnyFaces {
    std::vector<uint32_t> starts, corners;
    bw_faces faces;

    AnyFaces(Choices& any, size_t vertices) {
        size_t count = 0;
        starts = any.list(any.size(0, 2 * vertices), [&] {
            const size_t start = count;
            count += any.size(3, 4);
            return uint32_t(start) + any.whole<uint32_t>(0, 0);
        });
        corners = any.indices(count, vertices);
        faces = {corners.data(), corners.size(), starts.data(), starts.size()};
    }
};

std::vector<float> any_positions(Choices& any, size_t vertices) { return any.floats(3 * vertices, -1, 1); }

void add_any_mesh(Choices& any, bw_model* model, size_t vertices, size_t nodes) {
    const AnyFaces faces(any, vertices);
    const size_t influences = any.size(0, 4), joint_count = any.size(1, nodes);
    const std::vector<float> positions = any_positions(any, vertices);
    const std::vector<float> normals = any_positions(any, any.one_in(2) ? vertices : 0);
    const std::vector<float> binds = any.floats(any.one_in(3) ? 12 * joint_count : 0, -1, 1);
    std::vector<uint32_t> joints = any.indices(joint_count, nodes);
    if (!any.one_in(4)) std::iota(joints.begin(), joints.end(), 0);
    const auto skin = any.list(vertices * influences, [&] {
        return bw_influence{any.whole<uint32_t>(0, int(joint_count) - 1), any.real<float>(0.01, 1)};
    });
    const bw_mesh mesh{sizeof mesh, any.name(),  vertices,    positions.data(), normals.data(), &faces.faces,
                       influences,  skin.data(), joint_count, joints.data(),    binds.data(),   0};
    if (!tried(bw_model_add_mesh, model, &mesh) || !any.one_in(3)) return;

    const std::vector<uint32_t> moved = any.indices(any.size(0, 2), vertices);
    const std::vector<float> offsets = any_positions(any, moved.empty() ? vertices : moved.size());
    const bw_shape shape{sizeof shape,           any.name(),   offsets.data(), any.one_in(2) ? offsets.data() : nullptr,
                         any.real<double>(0, 1), moved.data(), moved.size()};
    tried(bw_model_add_shape, model, get<bw_model_counts>(bw_model_get_counts, model).meshes - 1, &shape);
}

void add_any_channel(Choices& any, bw_model* model, size_t nodes) {
    const auto property = any.one_in(2) ? any.whole<bw_property>(0, 3) : BW_ROTATION;
    const auto interpolation = any.whole<bw_interpolation>(0, 2);
    const size_t width = property == BW_AMOUNTS ? 1 : property == BW_ROTATION ? 4 : 3;
    float time = 0;
    const std::vector<float> times = any.list(any.size(1, 3), [&] { return time += any.real<float>(0, 0.1); });
    const std::vector<float> values = any.floats(times.size() * width * (interpolation == BW_CUBIC ? 3 : 1), -1, 1);
    const bw_channel channel{sizeof channel, any.whole<size_t>(0, int(nodes) - 1),
                             property,       interpolation,
                             times.size(),   times.data(),
                             values.size(),  values.data()};
    tried(bw_model_add_channel, model, &channel);
}

ModelHandle any_model(Choices& any, size_t vertices) {
    static constexpr const char* own_names[most_fuzzed_nodes] = {"Hips", "a", "b", "c", "d"};
    int count = 0;
    const std::vector<bw_node> nodes = any.list(any.size(1, most_fuzzed_nodes), [&] {
        const char* name = any.one_in(8) ? any.name() : own_names[count];
        bw_node node{sizeof node, name, any.whole<int64_t>(-1, count - 1), {}, {0, 0, 0, 1}, {1, 1, 1}};
        for (double& number : node.translation) any.vary(number, -1, 1);
        for (double& number : node.rotation) any.vary(number, -1, 1);
        if (any.one_in(4))
            for (double& number : node.scale) any.vary(number, -2, 2);
        ++count;
        return node;
    });
    bw_model* model = nullptr;
    if (!tried(bw_model_create, nodes.data(), nodes.size(), &model)) return nullptr;
    add_any_mesh(any, model, vertices, nodes.size());
    if (any.one_in(4)) add_any_mesh(any, model, any.size(1, most_fuzzed_vertices), nodes.size());
    // A character with no clips gets a long range of motion.
    for (size_t clips = any.one_in(16) ? 0 : any.size(1, 2); clips > 0; --clips) {
        tried(bw_model_add_clip, model, any.name());
        for (size_t channels = any.size(0, 4); channels > 0; --channels) add_any_channel(any, model, nodes.size());
    }
    return ModelHandle(model);
}

/// Returns the number of frames.
size_t add_any_clip(Choices& any, bw_problem* problem, size_t vertices) {
    tried(bw_problem_add_clip, problem, any.one_in(4) ? any.name() : "", any.real<double>(1, 60));
    if (any.one_in(16)) tried(bw_problem_set_clip_start, problem, any.whole<size_t>(0, 2));
    std::vector<float> positions = any_positions(any, vertices);
    const size_t frames = any.size(1, 6);
    for (size_t frame = 0; frame < frames; ++frame) {
        const bw_vectors vectors = view(positions);
        tried(bw_problem_push_frame, problem, &vectors);
        for (float& number : positions) number += any.one_in(3) ? any.real<float>(-0.3, 0.3) : 0;
    }
    return frames;
}

void add_any_target(Choices& any, bw_problem* problem) {
    const std::vector<float> positions = any_positions(any, any.size(1, most_fuzzed_vertices));
    const bw_vectors vectors = view(positions);
    const AnyFaces faces(any, vectors.count);
    bw_target target{sizeof target, any.name(), &vectors, any.one_in(2) ? &vectors : nullptr, &faces.faces, 0, 0};
    any.vary(target.bones, 0, 3);
    any.vary(target.influences, 0, 3);
    tried(bw_problem_add_target, problem, &target);
}

void set_any_colliders(Choices& any, bw_problem* problem) {
    const std::vector<bw_collider> colliders = any.list(any.size(0, 2), [&] {
        bw_collider collider{sizeof collider, nullptr, any.whole<size_t>(0, 2), {}, {}};
        for (double& number : collider.ends) number = any.real<double>(-1, 1);
        for (double& radius : collider.radii) radius = any.real<double>(0, 0.5);
        return collider;
    });
    tried(bw_problem_set_colliders, problem, colliders.data(), colliders.size());
}

void set_any_bones(Choices& any, bw_problem* problem, size_t vertices, const bw_model* model) {
    const auto few = [&](size_t limit) { return any.indices(any.one_in(3) ? any.size(1, 3) : 0, limit); };
    const auto bones = few(most_fuzzed_nodes), meshes = few(2), locked = few(most_fuzzed_nodes), held = few(vertices);
    const bw_rig rig{sizeof rig,
                     model,
                     bones.data(),
                     bones.size(),
                     meshes.data(),
                     meshes.size(),
                     {0, any.real<double>(-1, 1), any.real<double>(-1, 1)}};
    const bw_start start{sizeof start,  any.whole<bw_keep>(0, 2),
                         model,         meshes.data(),
                         meshes.size(), bones.data(),
                         bones.size(),  locked.data(),
                         locked.size(), held.data(),
                         held.size()};
    if (any.one_in(4) && tried(bw_problem_set_rig, problem, &rig) && any.one_in(2)) set_any_colliders(any, problem);
    if (any.one_in(4)) tried(bw_problem_set_start, problem, &start);
}

ProblemHandle any_problem(Choices& any, size_t vertices, const bw_model* model) {
    const AnyFaces faces(any, vertices);
    bw_problem* problem = nullptr;
    if (!tried(bw_problem_create, vertices, &faces.faces, &problem)) return nullptr;
    const size_t frames = add_any_clip(any, problem, vertices);
    if (any.one_in(6)) add_any_clip(any, problem, vertices);
    if (any.one_in(4)) {
        const std::vector<float> positions = any_positions(any, vertices);
        const bw_vectors rest = view(positions);
        tried(bw_problem_set_rest, problem, &rest, any.one_in(2) ? &rest : nullptr);
    }
    if (any.one_in(6)) tried(bw_problem_set_importance, problem, any.floats(vertices, 0, 2).data(), vertices);
    if (const size_t pins = any.size(0, 3); any.one_in(6))
        tried(bw_problem_set_pins, problem, any.indices(pins, vertices).data(), pins);
    static constexpr const char* shapes[] = {"a", "b", "c", "d", "e"};
    if (any.one_in(8)) tried(bw_problem_set_shapes, problem, shapes, frames - 1);
    if (any.one_in(6)) add_any_target(any, problem);
    set_any_bones(any, problem, vertices, model);
    return ProblemHandle(problem);
}

struct AnyResults {
    bw_model* model = nullptr;
    bw_report* report = nullptr;
};

AnyResults any_bake(Choices& any, const bw_problem* problem, const bw_run_options& run) {
    auto solve = defaults(bw_default_solve_options);
    auto keys = defaults(bw_default_key_options);
    solve.bones = any.one_in(8) ? -1 : any.whole<int32_t>(0, 4);
    any.vary(solve.influences, 0, 4);
    any.vary(solve.engine, 0, 5);
    solve.quality = any.one_in(8) ? any.whole<bw_quality>(0, 2) : BW_QUALITY_FAST;
    solve.iterations = any.one_in(8) ? 0 : any.whole<uint32_t>(1, 2);
    any.vary(solve.smoothness, 0, 1000);
    any.vary(solve.rest, 0, 2);
    any.vary(solve.rest_frame, -1, 1);
    any.vary(keys.every, 1, 3);
    if (any.one_in(4)) any.vary(solve.max_gap_mm, 0, 500);
    if (any.one_in(4)) any.vary(keys.fps, 0, 100);
    if (any.one_in(2)) any.vary(keys.tolerance_mm, 0, 100);
    if (any.one_in(2)) any.vary(keys.loop, 0, 1);
    if (keys.loop != 0) any.vary(keys.loop_seconds, 0, 0.1);
    if (any.one_in(8)) any.vary(keys.other_clips, 0, 2);
    if (any.one_in(8)) keys.prefix = any.name();
    if (any.one_in(3)) any.vary(solve.detail_keys, 0, 4);
    if (solve.detail_keys > 0) any.vary(keys.positive_amounts, 0, 1);
    if (any.one_in(3)) any.vary(solve.bone_scale, 0, 2);
    if (any.one_in(3)) any.vary(solve.skeleton, 0, 2);
    if (any.one_in(6)) any.vary(solve.springs, 0, 1);
    if (any.one_in(6)) any.vary(keys.find_loop_seconds, 0, 0.2);
    const char* const looped[] = {any.one_in(2) ? "auto" : any.name()};
    if (any.one_in(6)) std::tie(keys.loop_clips, keys.loop_clip_count) = std::pair(looped, std::size(looped));
    AnyResults results;
    tried(bw_bake, problem, &solve, &keys, &run, &results.model, &results.report);
    return results;
}

AnyResults any_budget(Choices& any, const bw_model* model, const bw_problem* target, const bw_run_options& run) {
    auto options = defaults(bw_default_budget_options);
    const std::vector<const char*> clips = any.names(), removed = any.names();
    std::tie(options.clips, options.clip_count) = std::pair(clips.data(), clips.size());
    std::tie(options.remove_bones, options.remove_count) = std::pair(removed.data(), removed.size());
    any.vary(options.influences, 0, 3);
    any.vary(options.engine, 0, 5);
    any.vary(options.fps, 1, 60);
    any.vary(options.metres_per_unit, 0.01, 1);
    if (any.one_in(2)) any.vary(options.helper_bones, 0, 2);
    any.vary(options.deformer, 0, 2);
    if (options.deformer == BW_DEFORMER_DELTA_MUSH || any.one_in(8)) {
        options.smoothing = any.whole<uint32_t>(1, 3);
        any.vary(options.smoothing_type, 0, 1);
        any.vary(options.auto_smoothing, 0, 2);
    }
    options.target = any.one_in(4) ? target : nullptr;
    AnyResults results;
    tried(bw_budget, model, &options, &run, &results.model, &results.report);
    return results;
}

AnyResults any_correction(Choices& any, const bw_model* model, const bw_problem* target, const bw_run_options& run) {
    auto options = defaults(bw_default_correct_options);
    const std::vector<const char*> clips = any.names(), skipped = any.names();
    std::tie(options.clips, options.clip_count) = std::pair(clips.data(), clips.size());
    std::tie(options.skip_joints, options.skip_count) = std::pair(skipped.data(), skipped.size());
    options.mixed_poses = any.whole<uint32_t>(0, 8);
    options.smoothing = any.whole<uint32_t>(1, 3);
    any.vary(options.fps, 1, 60);
    any.vary(options.metres_per_unit, 0.01, 1);
    any.vary(options.sample_every_deg, 30, 90);
    any.vary(options.skip_below_mm, 0, 100);
    any.vary(options.every, 1, 3);
    any.vary(options.max_keys, 0, 5);
    any.vary(options.deformer, 1, 2);
    any.vary(options.twist, 0, 1);
    for (int32_t* field : {&options.twist_axis, &options.amounts, &options.skinning, &options.smoothing_type})
        any.vary(*field, 0, 1);
    any.vary(options.engine, 0, 5);
    any.vary(options.influences, 0, 3);
    for (bw_auto* field : {&options.auto_smoothing, &options.auto_max_keys}) any.vary(*field, 0, 2);
    const std::vector<const char*> meshes = any.names();
    std::tie(options.skip_meshes, options.skip_mesh_count) = std::pair(meshes.data(), meshes.size());
    const std::vector<uint32_t> vertices = any.indices(any.one_in(4) ? any.size(1, 3) : 0, 8);
    std::tie(options.skip_vertices, options.skip_vertex_count) = std::pair(vertices.data(), vertices.size());
    if (any.one_in(4)) {
        bw_default_correct_options(&options, sizeof options); // a target excludes many of the above
        options.target = target;
        options.target_kind = any.whole<bw_target_kind>(0, 2);
    }

    AnyResults results;
    if (any.one_in(8)) tried(bw_list_poses, model, &options, &run, &results.model);
    else if (any.one_in(8)) tried(bw_find_joints, model, &options, &run, &results.report);
    else if (tried(bw_correct, model, &options, &run, &results.model, &results.report)) {
        const auto table = make<DriversHandle>(bw_model_get_drivers, results.model);
        bw_model* driven = nullptr;
        tried(bw_drive, results.model, table.get(), model, &options, &driven);
        bw_model_destroy(driven);
    }
    return results;
}

void set_any_options(Choices& any) {
    const auto tool = any.whole<bw_tool>(0, 3);
    bw_options* options = nullptr;
    if (!tried(bw_options_create, tool, &options)) return;
    for (size_t count = any.size(0, 6); count > 0; --count) {
        auto option = sized<bw_option>();
        if (!tried(bw_get_option, tool, any.whole<size_t>(0, 32), &option)) continue;
        const std::vector<const char*> names = any.names();
        tried(bw_options_set_number, options, option.name, std::floor(any.real<double>(-1, 3)));
        tried(bw_options_set_text, options, option.name,
              option.choice_count > 0 ? option.choices[any.size(0, option.choice_count - 1)] : any.name());
        tried(bw_options_set_names, options, any.one_in(8) ? any.name() : option.name, names.data(), names.size());
    }
    tried(bw_options_check, options);
    bw_options_destroy(options);
}

void use_model(Choices& any, const bw_model* model) {
    const auto counts = get<bw_model_counts>(bw_model_get_counts, model);
    size_t vertices = 0;
    for (size_t index = 0; index < counts.meshes; ++index) {
        const auto mesh = get<bw_mesh>(bw_model_get_mesh, model, index);
        for (const bw_influence& slot : std::span(mesh.skin, mesh.vertex_count * mesh.influences))
            expect(slot.weight >= 0 && std::isfinite(slot.weight) && slot.joint < mesh.joint_count,
                   "weights are valid");
        vertices += mesh.vertex_count;
    }
    std::vector<float> positions(3 * vertices), normals(3 * vertices);
    std::vector<double> matrices(12 * counts.nodes);
    const auto clip = any.whole<int64_t>(-1, 1);
    tried(bw_model_play, model, clip, any.real<double>(-0.1, 0.5), positions.data(), normals.data());
    tried(bw_model_pose, model, clip, any.real<double>(-0.1, 0.5), matrices.data(), matrices.data());
    if (auto channel = sized<bw_channel>(); tried(bw_model_get_channel, model, size_t(clip), 1U, &channel))
        tried(bw_model_get_euler, model, size_t(clip), 1U, std::vector<double>(3 * channel.key_count).data());
}

void use_drivers(Choices& any, const bw_model* model) {
    bw_drivers* drivers = nullptr;
    if (!tried(bw_model_get_drivers, model, &drivers)) return;
    const DriversHandle table(drivers);
    const auto info = get<bw_drivers_info>(bw_drivers_get_info, drivers);
    make<DriversHandle>(bw_drivers_from_json, info.json, std::strlen(info.json)); // what is written can be read

    bw_model* driven = nullptr;
    if (any.one_in(4)) tried(bw_drive, model, drivers, model, nullptr, &driven);
    bw_model_destroy(driven);
    bw_player* player = nullptr;
    if (!tried(bw_player_create, drivers, model, &player)) return;
    std::vector<double> local(12 * get<bw_model_counts>(bw_model_get_counts, model).nodes);
    std::vector<float> amounts(info.keys);
    for (size_t steps = any.size(1, 3); steps > 0; --steps) {
        tried(bw_model_pose, model, 0, any.real<double>(0, 0.5), local.data(), nullptr);
        const std::vector<double> placement = any.list(12, [&] { return any.real<double>(-2, 2); });
        tried(bw_player_step, player, any.real<double>(0, 0.2), any.one_in(2) ? placement.data() : nullptr,
              local.data(), amounts.data());
        if (auto garment = sized<bw_bone_driver>(); tried(bw_drivers_get_garment, drivers, 0U, &garment))
            tried(bw_player_get_detail, player, 0U, std::vector<float>(garment.detail_key_count).data());
    }
    bw_player_destroy(player);
}

void use_report(Choices& any, const bw_report* report) {
    const auto gaps = get<bw_gaps>(bw_report_get_gaps, report);
    expect(gaps.worst_vertex < gaps.vertex_count || gaps.vertex_count == 0, "the worst vertex exists");
    auto page = defaults(bw_default_page_options);
    page.title = any.name();
    any.vary(page.up, 0, 1);
    const bw_write_callback discard = [](void*, const void*, size_t) { return 1; };
    if (any.one_in(4)) tried(bw_report_write_html, report, &page, discard, nullptr);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    Choices any(data, size);
    size_t reports = 0;
    auto run = defaults(bw_default_run_options);
    run.max_memory = fuzzed_memory;
    run.threads = 1;
    run.preview_bytes = any.one_in(4) ? 1 << 16 : 0;
    if (any.one_in(4)) run.fail_above_mm = any.real<double>(0, 1000);
    if (any.one_in(4)) run.simd = any.one_in(2) ? "sse2" : "sse4";
    run.progress_user = &reports;
    run.progress = [](void* count, const char*, double done) {
        expect(done >= 0 && done <= 1, "progress is from 0 to 1");
        return int32_t(++*static_cast<size_t*>(count) < most_reports);
    };

    const size_t jobs = any.one_in(4) ? 2 : 1, vertices = any.size(1, any.one_in(4) ? most_fuzzed_vertices : 8);
    ModelHandle model = any_model(any, vertices);
    for (size_t job = 0; job < jobs; ++job) { // each on what the last gave
        const size_t kind = any.size(0, 7);
        const ProblemHandle problem = any_problem(any, vertices, model.get());
        AnyResults results;
        if (kind <= 2) results = any_bake(any, problem.get(), run);
        else if (kind <= 4) results = any_budget(any, model.get(), problem.get(), run);
        else if (kind <= 6) results = any_correction(any, model.get(), problem.get(), run);
        else if (any.one_in(4))
            tried(bw_compare, problem.get(), any_problem(any, vertices, nullptr).get(), &run, &results.report);
        else tried(bw_measure, problem.get(), model.get(), &run, &results.report);

        const ReportHandle report(results.report);
        if (results.model != nullptr) model.reset(results.model);
        if (report) use_report(any, report.get());
        if (model) use_model(any, model.get());
        if (model) use_drivers(any, model.get());
    }
    set_any_options(any);
    return 0;
}
