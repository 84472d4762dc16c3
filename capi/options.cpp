#include "options.hpp"

#include "arrays.hpp"
#include "cpu/dispatch.hpp"

namespace bw::capi {
namespace {

constexpr bw_solve_options solve_defaults{0, -1, 0, BW_ENGINE_CUSTOM, BW_QUALITY_NORMAL, 0, 1, BW_REST_AUTO, -1, 0};
constexpr bw_key_options key_defaults{0, "Bone", 1, 0, 0, 0, 0};
constexpr bw_budget_options budget_defaults{0, 0, BW_ENGINE_CUSTOM, nullptr, 0, nullptr, 0, 30, nullptr,
                                            1, 0, BW_DEFORMER_NONE, 20,      {}};
constexpr bw_correct_options correct_defaults{
    0, {}, 0, {}, 0, 30, 1, 30, 0.1, 1, 300, 0, 1, {}, {}, {}, BW_DEFORMER_DELTA_MUSH, 20, {}, {}};
constexpr bw_run_options run_defaults{0, 3ULL << 30, 0, BW_DEVICE_AUTO, {}, {}, {}, {}, {}, {}, 0};

template <class Struct> Struct over_defaults(const Struct* given, const char* name, const Struct& defaults) {
    return given == nullptr ? defaults : read_struct(given, name, defaults);
}

template <class Struct> void write_defaults(Struct* options, size_t size, const Struct& defaults) {
    if (options != nullptr && size >= sizeof(size_t)) fill_struct(options, size, defaults);
}

template <class Number> void require_range(const char* name, Number value, int64_t least, int64_t most) {
    require(double(value) >= double(least) && double(value) <= double(most), name, " is ", value, "; it must be from ",
            least, " to ", most);
}

const Engine& engine_of(bw_engine engine) {
    require_range("engine", engine, 0, engines.size() - 1);
    return engines[size_t(engine)];
}

uint32_t influences_of(uint32_t given, const Engine& engine) {
    if (given == 0) return engine.influences;
    require_range("influences", given, 1, max_influences);
    require(given <= engine.most_influences, "influences is ", given, ", but the engine ", engine.name,
            " plays at most ", engine.most_influences);
    return given;
}

double unit_mm_of(double metres_per_unit) {
    require(metres_per_unit >= 1e-6 && metres_per_unit <= 1e6, "metres_per_unit is ", metres_per_unit,
            "; it must be from 0.000001 to 1000000");
    return 1000 * metres_per_unit;
}

template <class Options> Deformer deformer_of(const Options& options, bw_skinning skinning) {
    require_range("deformer", options.deformer, BW_DEFORMER_NONE, BW_DEFORMER_DUAL_QUATERNION);
    require_range("smoothing", options.smoothing, 1, 1000);
    require_range("smoothing_type", options.smoothing_type, BW_SMOOTHING_SIMPLE, BW_SMOOTHING_LENGTH_WEIGHT);
    require_range("skinning", skinning, BW_SKINNING_LINEAR, BW_SKINNING_DUAL_QUATERNION);
    return {Deformer::Kind(options.deformer), options.smoothing, options.smoothing_type == BW_SMOOTHING_LENGTH_WEIGHT,
            Skinning(skinning)};
}

Scheduler scheduler_of(const bw_run_options& run) {
    if (run.scheduler == nullptr) return {};
    return [callback = run.scheduler, user = run.scheduler_user](unsigned count, std::function<void(unsigned)> task) {
        callback(
            user, count, [](void* context, uint32_t index) { (*static_cast<decltype(task)*>(context))(index); }, &task);
    };
}

} // namespace

std::vector<std::string> read_names(const char* const* names, size_t count, const char* what) {
    std::vector<std::string> read;
    for (size_t i = 0; i < count; ++i) read.push_back(name_from((&needed(names, what))[i]));
    return read;
}

SolveOptions read_options(const bw_solve_options* given) {
    const bw_solve_options options = over_defaults(given, "the solve options", solve_defaults);
    const Engine& engine = engine_of(options.engine);
    const uint32_t influences = influences_of(options.influences, engine);
    if (options.bones != -1) require_range("bones", options.bones, 0, 4096);
    require_range("the largest gap", options.max_gap_mm, 0, 1'000'000'000);
    require_range("quality", options.quality, BW_QUALITY_FAST, BW_QUALITY_BEST);
    require_range("iterations", options.iterations, 0, 10'000);
    require_range("smoothness", options.smoothness, 0, 1000);
    require_range("rest", options.rest, BW_REST_AUTO, BW_REST_KEEP);
    require_range("the rest frame", options.rest_frame, -1, most_frames);
    const uint32_t usual_bones = options.max_gap_mm > 0 ? 256 : 16;
    return {options.bones < 0 ? usual_bones : uint32_t(options.bones),
            influences,
            engine,
            Quality(options.quality),
            options.iterations,
            options.smoothness,
            RestMode(options.rest),
            options.rest_frame < 0 ? std::nullopt : std::optional(uint32_t(options.rest_frame)),
            options.max_gap_mm,
            options.bones >= 0,
            options.influences > 0 || options.engine != BW_ENGINE_CUSTOM};
}

KeyOptions read_options(const bw_key_options* given) {
    const bw_key_options options = over_defaults(given, "the key options", key_defaults);
    require_range("every", options.every, 1, most_frames);
    require(!name_from(options.prefix).empty(), "the prefix of the bones' names is empty");
    require_range("the keys' frame rate", options.fps, 0, 1000);
    require_range("the key tolerance", options.tolerance_mm, 0, 1'000'000'000);
    require_range("the loop's blend", options.loop_seconds, 0, 1'000'000);
    return {uint32_t(options.every), options.prefix,    options.fps,
            options.tolerance_mm,    options.loop != 0, options.loop_seconds};
}

BudgetOptions read_options(const bw_budget_options* given) {
    const bw_budget_options options = over_defaults(given, "the budget options", budget_defaults);
    const Engine& engine = engine_of(options.engine);
    require_range("the frame rate", options.fps, 1, 1000);
    require_range("the number of helper bones", options.helper_bones, 0, 256);
    require(options.target == nullptr || options.deformer == BW_DEFORMER_NONE,
            "there is both a target and a deformer; give one of them");
    require(options.deformer == BW_DEFORMER_DELTA_MUSH || (options.smoothing == budget_defaults.smoothing &&
                                                           options.smoothing_type == budget_defaults.smoothing_type),
            "smoothing and smoothing_type are Delta Mush's, and that is not the deformer");
    return {.influences = influences_of(options.influences, engine),
            .engine = engine,
            .clips = read_names(options.clips, options.clip_count, "clips"),
            .remove_bones = read_names(options.remove_bones, options.remove_count, "remove_bones"),
            .fps = options.fps,
            .unit_mm = unit_mm_of(options.metres_per_unit),
            .helper_bones = options.helper_bones,
            .deformer = deformer_of(options, BW_SKINNING_LINEAR)};
}

CorrectOptions read_options(const bw_correct_options* given) {
    const bw_correct_options options = over_defaults(given, "the correct options", correct_defaults);
    require_range("the frame rate", options.fps, 1, 1000);
    require_range("the angle between samples", options.sample_every_deg, 5, 90);
    require_range("the gap to skip below", options.skip_below_mm, 0, 1'000'000);
    require_range("every", options.every, 1, most_frames);
    require_range("the number of mixed poses", options.mixed_poses, 0, 100'000);
    require_range("twist_axis", options.twist_axis, BW_TWIST_AXIS_AUTO, BW_TWIST_AXIS_Y);
    require_range("amounts", options.amounts, BW_AMOUNTS_KEYED, BW_AMOUNTS_DRIVEN);
    require(options.deformer != BW_DEFORMER_NONE, "the deformer is none, which leaves the keys nothing to aim at");
    require(options.deformer != BW_DEFORMER_DUAL_QUATERNION || options.skinning != BW_SKINNING_DUAL_QUATERNION,
            "the skinning and the deformer are both dual quaternions, which leaves nothing to correct");
    return {.clips = read_names(options.clips, options.clip_count, "clips"),
            .skip_joints = read_names(options.skip_joints, options.skip_count, "skip_joints"),
            .fps = options.fps,
            .unit_mm = unit_mm_of(options.metres_per_unit),
            .sample_angle = options.sample_every_deg * degree,
            .skip_below_mm = options.skip_below_mm,
            .every = options.every,
            .mixed_poses = options.mixed_poses,
            .max_keys = options.max_keys,
            .twist = options.twist != 0,
            .twist_about_y = options.twist_axis == BW_TWIST_AXIS_Y,
            .key_amounts = options.amounts == BW_AMOUNTS_KEYED,
            .deformer = deformer_of(options, options.skinning)};
}

RunOptions read_options(const bw_run_options* given) {
    const bw_run_options options = over_defaults(given, "the run options", run_defaults);
    require_range("threads", options.threads, 0, 1024);
    require_range("device", options.device, BW_DEVICE_AUTO, BW_DEVICE_CUDA);
    if (options.preview_bytes > 0)
        require_range("the preview's size in bytes", options.preview_bytes, 1 << 16, 1 << 28);

    RunOptions run{options.max_memory,
                   options.threads,
                   &cpu::choose_kernels(name_from(options.simd)),
                   {},
                   scheduler_of(options),
                   {DeviceKind(options.device), name_from(options.cuda_module)},
                   options.preview_bytes};
    if (run.threads == 0) run.threads = std::max(1U, std::thread::hardware_concurrency());
    if (options.progress != nullptr)
        run.progress = [callback = options.progress, user = options.progress_user](const char* stage, double done) {
            return callback(user, stage, done) != 0;
        };
    return run;
}

Machine machine_of(const RunOptions& run, Threads& threads, Backend& cpu) {
    return {threads, cpu, "cpu", run.kernels->name, run.max_memory, run.device, nullptr, run.preview_bytes};
}

} // namespace bw::capi

using namespace bw::capi;

void bw_default_solve_options(bw_solve_options* options, size_t size) { write_defaults(options, size, solve_defaults); }
void bw_default_key_options(bw_key_options* options, size_t size) { write_defaults(options, size, key_defaults); }
void bw_default_budget_options(bw_budget_options* options, size_t size) {
    write_defaults(options, size, budget_defaults);
}
void bw_default_correct_options(bw_correct_options* options, size_t size) {
    write_defaults(options, size, correct_defaults);
}
void bw_default_run_options(bw_run_options* options, size_t size) { write_defaults(options, size, run_defaults); }

bw_status bw_get_engine(bw_engine engine, bw_engine_profile* profile, bw_error* error) {
    return guarded(error, [&] {
        const bw::Engine& e = engine_of(engine);
        write_struct(profile, "profile", {0, e.name, e.influences, e.most_influences, e.rounding, e.least_weight});
    });
}
