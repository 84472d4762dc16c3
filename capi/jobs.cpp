// The jobs that a host can ask for.
#include "core/bounds.hpp"
#include "evaluate/compare.hpp"
#include "evaluate/record_preview.hpp"
#include "tools/bake/bake.hpp"
#include "tools/correct/correct.hpp"
#include "tools/measure_model.hpp"
#include "tools/memory.hpp"
#include "work.hpp"

using namespace bw;
using namespace bw::capi;

namespace {

Results results_of(Solved solved) { return {std::move(solved.model), std::move(solved.report)}; }

/// For a job that has no steps on a GPU.
Results results_on_cpu(Solved solved, const Machine& machine) {
    if (solved.report && machine.request.kind == DeviceKind::cuda)
        solved.report->notes.push_back(
            message("cpu_only_job", "This ran on the CPU: only a bake or a measure can use a GPU."));
    return results_of(std::move(solved));
}

Work bake_work(const bw_problem* problem, const bw_solve_options* solve, const bw_key_options* keys,
               const bw_run_options* run, bool with_report) {
    needed(problem, "problem");
    return [held = *problem, options = read_options(solve, keys, run, &problem->problem),
            with_report](const Machine& machine, const Progress& progress) mutable {
        return results_of(bake(std::move(held.problem), options, with_report, machine, progress));
    };
}

Results results_of(Report report) { return {std::nullopt, std::move(report)}; }

/// A job's own copy of the target that some options name.
class HeldTarget {
public:
    template <class Options> explicit HeldTarget(const Options* options) {
        if (const bw_problem* target = options == nullptr ? nullptr : read_struct(options, "the options").target)
            held_ = *target;
    }
    [[nodiscard]] const Problem* get() const { return held_ ? &held_->problem : nullptr; }

private:
    std::optional<bw_problem> held_;
};

Work budget_work(const bw_model* character, const bw_budget_options* given, bool with_report) {
    return [&model = needed(character, "character").model, options = read_options(given), target = HeldTarget(given),
            with_report](const Machine& machine, const Progress& progress) {
        return results_on_cpu(budget(model, target.get(), options, with_report, machine, progress), machine);
    };
}

Work correct_work(const bw_model* character, const bw_correct_options* given, bool with_report) {
    return [&model = needed(character, "character").model, options = read_options(given), target = HeldTarget(given),
            with_report](const Machine& machine, const Progress& progress) {
        return results_on_cpu(correct(model, target.get(), options, with_report, machine, progress), machine);
    };
}

Work joints_work(const bw_model* character, const bw_correct_options* given) {
    return [&model = needed(character, "character").model, options = read_options(given),
            target = HeldTarget(given)](const Machine& machine, const Progress& progress) {
        return results_of(find_joints(model, target.get(), options, machine, progress));
    };
}

Work compare_work(const bw_problem* source, const bw_problem* played) {
    return [source = needed(source, "source"), played = needed(played, "played")](const Machine& machine,
                                                                                  const Progress& progress) {
        Report report = compare(source.problem, played.problem, machine.threads, progress.part(0, 1, "Measuring"));
        report.preview = preview_of(source.problem, played.problem, report, machine, progress);
        return results_of(std::move(report));
    };
}

Work measure_work(const bw_problem* problem, const bw_model* model) {
    return [held = needed(problem, "problem"), &model = needed(model, "model").model](const Machine& machine,
                                                                                      const Progress& progress) {
        return results_of(measure_model(held.problem, model, machine, progress));
    };
}

} // namespace

bw_status bw_estimate_bake(const bw_problem_size* size, const bw_solve_options* solve, const bw_key_options* keys,
                           const bw_run_options* run, uint64_t* bytes, bw_error* error) {
    return guarded(error, [&] {
        const bw_problem_size s = read_struct(size, "size");
        require(s.vertices >= 1 && s.vertices <= most_vertices, "count_out_of_range",
                "the mesh has {count} vertices; it may have 1 to {limit}", s.vertices, most_vertices);
        require(s.frames >= 1 && s.frames <= most_frames, "count_out_of_range",
                "there are {count} frames; there may be 1 to {limit}", s.frames, most_frames);
        require(s.corners <= most_corners, "count_out_of_range", "the faces have {count} corners; the most is {limit}",
                s.corners, most_corners);
        require(s.pulled_frames <= s.frames, "bad_argument", "there are more pulled frames than frames");
        const RunOptions options = read_options(run);
        const BakeOptions bake = read_options(solve, keys, run, nullptr);
        const MemoryPlan plan = plan_bake({s.vertices, s.corners, s.frames, s.pulled_frames}, bake.solve,
                                          bake.keyframes, options.threads, options.max_memory);
        needed(bytes, "bytes") = plan.bytes;
        plan.require_fit();
    });
}

bw_status bw_bake(const bw_problem* problem, const bw_solve_options* solve, const bw_key_options* keys,
                  const bw_run_options* run, bw_model** model, bw_report** report, bw_error* error) {
    return guarded(error, [&] {
        clear_outputs(&needed(model, "model"), report);
        perform(bake_work(problem, solve, keys, run, report != nullptr), run, model, report);
    });
}

bw_status bw_budget(const bw_model* character, const bw_budget_options* budget, const bw_run_options* run,
                    bw_model** model, bw_report** report, bw_error* error) {
    return guarded(error, [&] {
        clear_outputs(&needed(model, "model"), report);
        perform(budget_work(character, budget, report != nullptr), run, model, report);
    });
}

bw_status bw_correct(const bw_model* character, const bw_correct_options* options, const bw_run_options* run,
                     bw_model** model, bw_report** report, bw_error* error) {
    return guarded(error, [&] {
        clear_outputs(&needed(model, "model"), report);
        perform(correct_work(character, options, report != nullptr), run, model, report);
    });
}

bw_status bw_find_joints(const bw_model* character, const bw_correct_options* options, const bw_run_options* run,
                         bw_report** report, bw_error* error) {
    return guarded(error, [&] {
        needed(report, "report") = nullptr;
        perform(joints_work(character, options), run, nullptr, report);
    });
}

bw_status bw_list_poses(const bw_model* character, const bw_correct_options* options, const bw_run_options* run,
                        bw_model** poses, bw_error* error) {
    return guarded(error, [&] {
        needed(poses, "poses") = nullptr;
        *poses = new bw_model(
            list_poses(needed(character, "character").model, read_options(options), read_options(run).max_memory));
    });
}

bw_status bw_delta_mush(const bw_model* character, const bw_correct_options* options, const bw_run_options* run,
                        float* positions, size_t frame_count, size_t vertex_count, bw_error* error) {
    return guarded(error, [&] {
        const Model& model = needed(character, "character").model;
        size_t vertices = 0;
        for (const Mesh& mesh : model.meshes) vertices += mesh.positions.size();
        require(vertex_count == vertices, "vertex_count_mismatch",
                "the frames have {found} vertices, but the character has {vertices}", vertex_count, vertices);
        require(frame_count <= most_frames, "count_out_of_range", "there are {count} frames; the most is {limit}",
                frame_count, most_frames);
        const std::span frames(reinterpret_cast<Vec3f*>(&needed(positions, "positions")), frame_count * vertices);
        for (size_t frame = 0; frame < frame_count; ++frame)
            checked_box(frames.subspan(frame * vertices, vertices), text("frame ", frame));
        const Work work = [&](const Machine& machine, const Progress& progress) {
            smooth_frames(model, frames, read_options(options), machine, progress.part(0, 1, "Smoothing"));
            return Results();
        };
        perform(work, run, nullptr, nullptr);
    });
}

bw_status bw_compare(const bw_problem* source, const bw_problem* played, const bw_run_options* run, bw_report** report,
                     bw_error* error) {
    return guarded(error, [&] {
        needed(report, "report") = nullptr;
        perform(compare_work(source, played), run, nullptr, report);
    });
}

bw_status bw_measure(const bw_problem* problem, const bw_model* model, const bw_run_options* run, bw_report** report,
                     bw_error* error) {
    return guarded(error, [&] {
        needed(report, "report") = nullptr;
        perform(measure_work(problem, model), run, nullptr, report);
    });
}

bw_status bw_bake_start(const bw_problem* problem, const bw_solve_options* solve, const bw_key_options* keys,
                        const bw_run_options* run, bw_job** job, bw_error* error) {
    return guarded(error, [&] {
        needed(job, "job") = nullptr;
        *job = start(bake_work(problem, solve, keys, run, true), run);
    });
}

bw_status bw_budget_start(const bw_model* character, const bw_budget_options* budget, const bw_run_options* run,
                          bw_job** job, bw_error* error) {
    return guarded(error, [&] {
        needed(job, "job") = nullptr;
        *job = start(budget_work(character, budget, true), run);
    });
}

bw_status bw_correct_start(const bw_model* character, const bw_correct_options* options, const bw_run_options* run,
                           bw_job** job, bw_error* error) {
    return guarded(error, [&] {
        needed(job, "job") = nullptr;
        *job = start(correct_work(character, options, true), run);
    });
}

bw_status bw_find_joints_start(const bw_model* character, const bw_correct_options* options, const bw_run_options* run,
                               bw_job** job, bw_error* error) {
    return guarded(error, [&] {
        needed(job, "job") = nullptr;
        *job = start(joints_work(character, options), run);
    });
}

bw_status bw_compare_start(const bw_problem* source, const bw_problem* played, const bw_run_options* run, bw_job** job,
                           bw_error* error) {
    return guarded(error, [&] {
        needed(job, "job") = nullptr;
        *job = start(compare_work(source, played), run);
    });
}

bw_status bw_measure_start(const bw_problem* problem, const bw_model* model, const bw_run_options* run, bw_job** job,
                           bw_error* error) {
    return guarded(error, [&] {
        needed(job, "job") = nullptr;
        *job = start(measure_work(problem, model), run);
    });
}
