// From the public option structs to the tools' own: checked against the table, and with what they imply filled in.
#include "options.hpp"

#include "arrays.hpp"
#include "backend/frame_figures.hpp"
#include "cpu/dispatch.hpp"
#include "option_values.hpp"

namespace bw::capi {
namespace {

template <class Struct> void write_defaults(Struct* options, size_t size) {
    if (options != nullptr && size >= sizeof(size_t)) fill_struct(options, size, std::get<Struct>(default_structs()));
}

Inputs inputs_of(const Problem& problem) {
    Inputs inputs{};
    if (const std::optional<Rig>& rig = problem.rig) {
        inputs.rig = 1;
        inputs.rig_bones = int32_t(!rig->bones.empty());
        inputs.colliders = int32_t(rig->colliders.has_value());
    }
    if (const std::optional<StartModel>& start = problem.start) {
        inputs.start = 1;
        inputs.keep = bw_keep(start->keep);
        inputs.locked_bones = int32_t(!start->locked_bones.empty());
        inputs.locked_vertices = int32_t(!start->locked_vertices.empty());
    }
    inputs.pins = int32_t(!problem.pinned.empty());
    inputs.importance = int32_t(!problem.importance.empty());
    inputs.targets = int32_t(!problem.targets.empty());
    inputs.shapes = int32_t(!problem.shapes.empty());
    inputs.rest_mesh = int32_t(!problem.rest.empty());
    inputs.clip_start = int32_t(!problem.clips.empty() && problem.clips[0].first_frame > 0);
    return inputs;
}

/// Zero bones per vertex stands for the engine's own number.
template <class Struct, class Options> void set_engine(const Struct& given, Options& options) {
    options.engine = engines.at(size_t(given.engine));
    options.influences = given.influences > 0 ? given.influences : options.engine.influences;
}

/// Checks the options of Engine Budget or Correctives, and fills in what both have.
template <class Options, class Struct>
Options read_character_options(OptionValues& values, const Struct* given, const char* name) {
    values.read(given, name);
    const Struct& read = values.get<Struct>();
    values.get<Inputs>().target = int32_t(read.target != nullptr);
    Options options = std::get<Options>(values.checked());
    values.check_conflicts(CheckedBy::jobs);
    options.unit_mm = mm_per_unit * read.metres_per_unit;
    options.deformer = {Deformer::Kind(read.deformer), read.smoothing,
                        read.smoothing_type == BW_SMOOTHING_LENGTH_WEIGHT, values.is_auto("smoothing")};
    return options;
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

BakeOptions read_options(const bw_solve_options* solve, const bw_key_options* keys, const bw_run_options* run,
                         const Problem* problem) {
    OptionValues values(BW_TOOL_BAKE);
    values.read(solve, "the solve options");
    values.read(keys, "the key options");
    (void)read_options(run); // so that a value out of range is not taken for a conflict
    values.read(run, "the run options");
    const ToolOptions checked = values.checked();
    if (problem != nullptr) {
        values.get<Inputs>() = inputs_of(*problem);
        values.check_conflicts(CheckedBy::jobs);
    }

    constexpr uint32_t usual_bones = 16, usual_cap = 256;
    const bw_solve_options& given = values.get<bw_solve_options>();
    BakeOptions options{std::get<SolveOptions>(checked), std::get<KeyframeOptions>(checked)};
    set_engine(given, options.solve);
    options.solve.bones_given = given.bones >= 0;
    options.solve.bones = given.bones >= 0 ? uint32_t(given.bones) : given.max_gap_mm > 0 ? usual_cap : usual_bones;
    options.solve.influences_given = given.influences > 0 || given.engine != BW_ENGINE_CUSTOM;
    return options;
}

BudgetOptions read_options(const bw_budget_options* given) {
    OptionValues values(BW_TOOL_BUDGET);
    auto options = read_character_options<BudgetOptions>(values, given, "the budget options");
    set_engine(values.get<bw_budget_options>(), options);
    return options;
}

CorrectOptions read_options(const bw_correct_options* given) {
    OptionValues values(BW_TOOL_CORRECT);
    auto options = read_character_options<CorrectOptions>(values, given, "the correct options");
    const bw_correct_options& read = values.get<bw_correct_options>();
    options.deformer.skinning = Skinning(read.skinning);
    options.auto_max_keys = values.is_auto("max_keys");
    if (values.is_set("engine") || values.is_set("influences")) set_engine(read, options);
    if (read.skip_vertex_count > 0)
        options.skip_vertices.assign(&needed(read.skip_vertices, "skip_vertices"),
                                     read.skip_vertices + read.skip_vertex_count);
    return options;
}

RunOptions read_options(const bw_run_options* given) {
    OptionValues values(BW_TOOL_RUN);
    values.read(given, "the run options");
    (void)values.checked();
    const bw_run_options& options = values.get<bw_run_options>();

    RunOptions run{options.max_memory,
                   options.threads,
                   &cpu::choose_kernels(name_from(options.simd)),
                   {},
                   scheduler_of(options),
                   {DeviceKind(options.device), name_from(options.cuda_module)},
                   options.preview_bytes,
                   options.fail_above_mm};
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

void bw_default_solve_options(bw_solve_options* options, size_t size) { write_defaults(options, size); }
void bw_default_key_options(bw_key_options* options, size_t size) { write_defaults(options, size); }
void bw_default_budget_options(bw_budget_options* options, size_t size) { write_defaults(options, size); }
void bw_default_correct_options(bw_correct_options* options, size_t size) { write_defaults(options, size); }
void bw_default_run_options(bw_run_options* options, size_t size) { write_defaults(options, size); }

bw_status bw_get_engine(bw_engine engine, bw_engine_profile* profile, bw_error* error) {
    return guarded(error, [&] {
        const bw::Engine& e = item(bw::engines, size_t(engine), "engine");
        write_struct(profile, "profile", {0, e.name, e.influences, e.most_influences, e.rounding, e.least_weight});
    });
}
