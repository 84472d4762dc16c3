#include "tools/bake/bake.hpp"

#include <array>

#include "core/large_array.hpp"
#include "evaluate/measure.hpp"
#include "skeleton/build_model.hpp"
#include "skeleton/engine_rules.hpp"
#include "skeleton/rig_bones.hpp"
#include "skeleton/rig_check.hpp"
#include "solver/decomposition/bind_mesh.hpp"
#include "solver/decomposition/rig_body.hpp"
#include "solver/springs/spring_scene.hpp"
#include "tools/bake/add_detail_keys.hpp"
#include "tools/bake/bake_report.hpp"
#include "tools/bake/check_source.hpp"
#include "tools/bake/drive_garment.hpp"
#include "tools/bake/finish_clips.hpp"
#include "tools/bake/loop_clips.hpp"
#include "tools/bake/start_drivers.hpp"
#include "tools/bake/start_inputs.hpp"
#include "tools/bake/target_meshes.hpp"

namespace bw {
namespace {

/// Checks the source against a start's mesh, and binds the target meshes to it.
void match_meshes(BakeJob& job, Frames& first, Threads& threads) {
    const Problem& problem = job.inputs.problem;
    if (!problem.start && problem.targets.empty()) return;
    first.for_each_group([&](const FrameGroup& group) {
        const std::span first_frame(group.positions[0], problem.vertices);
        check_start_mesh(job.inputs, first_frame);
        bind_target_meshes(job, first_frame, threads);
    });
}

/// Checks the source against a rig, and chooses the rig's bones that it may follow.
void match_rig(BakeJob& job, Threads& threads) {
    BakeInputs& inputs = job.inputs;
    if (!inputs.problem.rig) return;
    const SourceSample source = sample_source(job.solved_frames);
    check_agreement(inputs.problem, inputs.skeleton, source, inputs.notes);
    choose_rig_bones(inputs.skeleton, inputs.problem, source, job.keyframes, threads);
}

/// Settles the skeleton, the frames that are solved, and what the solver sees on them.
void prepare(BakeJob& job, const Machine& machine, const Progress& progress) {
    BakeInputs& inputs = job.inputs;
    check_source(job, machine);
    Frames first = job.solved_frames.subset(std::array{0U}); // a loop may be found after it
    find_keyframes(job);
    match_rig(job, machine.threads);
    choose_looping_clips(job);
    find_loops(job, progress);
    match_meshes(job, first, machine.threads);
    if (!inputs.skeleton.model)
        inputs.skeleton =
            root_skeleton(inputs.problem, inputs.keyframes.prefix, unit_space_of(job.summary, job.keyframes));
    make_source_periodic(job);
    if (wants_driver(inputs)) job.colliders = colliders_for(job, machine.threads);
}

/// Puts a solve into `result.baked`, with the target meshes that were skinned for it.
void build_result(const BakeJob& job, Decomposition solved, std::vector<Mesh> target_meshes, const UnitSpace& space,
                  BakeResult& result, const Machine& machine, const Progress& progress) {
    const Problem& problem = job.inputs.problem;
    const std::span<const Vec3f> normals = job.rest_frame ? std::span<const Vec3f>() : problem.rest_normals;
    Mesh mesh = bind_mesh(problem.faces, solved, space, large_copy<Vec3f>(job.summary.rest, machine.threads), normals,
                          machine.backend.passes());
    result.baked = build_model(job.inputs.skeleton, std::move(mesh), solved.poses, space, problem, job.inputs.keyframes,
                               machine.threads, solved.anchors, solved.chains);
    result.springs = std::move(solved.springs);
    result.target_meshes = add_target_meshes(job, std::move(target_meshes), result.baked);
    add_detail_keys(job, {std::move(solved.amounts), std::move(solved.point_of_vertex), !solved.offsets.empty()},
                    result.target_meshes, result.baked, machine, progress);
    if (problem.start) key_start_detail(job, result.baked, machine.threads, progress);
}

/// Solves the bones and the weights, and makes a model of them. It is run again on the CPU if a GPU fails.
BakeResult solve_on(const Machine& machine, BakeJob& job, const Progress& progress) {
    const BakeInputs& inputs = job.inputs;
    const Problem& problem = inputs.problem;
    Motion motion = select_motion(job.summary, job.solved_frames, job.keyframes, machine.threads);
    motion.given = sample_poses(inputs.skeleton, problem, job.keyframes, motion.space, inputs.solve.bone_scale);
    motion.bone_scale = inputs.solve.bone_scale;

    const WarmStart warm_start = problem.start ? warm_start_of(inputs, motion.space) : WarmStart();
    const RigBody body =
        problem.rig ? rig_body(problem, inputs.skeleton, job.keyframes, motion.space, machine.threads) : RigBody();
    const BodyAxes axes = inputs.solve.makes_chains() ? body_axes(problem, inputs.skeleton, motion.space) : BodyAxes();
    const SpringScene springs = inputs.solve.springs
                                    ? spring_scene(problem, inputs.skeleton, job.keyframes, job.colliders, axes)
                                    : SpringScene();
    const auto measure_worst_mm = [&](Decomposition tried) {
        const Progress measuring = progress.part(0, 0, "Adding bones");
        BakeResult trial;
        build_result(job, std::move(tried), {}, motion.space, trial, machine, measuring);
        return measure_gaps(problem, job.solved_frames, trial.baked.model, trial.baked.pairing, machine, measuring)
            .worst_mm;
    };
    SolveOptions options = inputs.solve;
    options.max_gap_mm -= reserved_for_reduction_mm(inputs);
    const double skinned_at = options.detail_keys > 0 ? 0.8 : 1;
    const double solved_at = skinned_at * (job.target_meshes.empty() ? 1 : 0.8);
    Decomposition solved =
        decompose(motion, *problem.faces, options, job.batches(machine), machine, progress.part(0, solved_at),
                  {problem.importance, problem.pinned, problem.start ? &warm_start : nullptr, measure_worst_mm,
                   problem.rig ? &body : nullptr, axes, &springs});
    std::vector<Mesh> target_meshes =
        skin_target_meshes(job, solved, motion, machine, progress.part(solved_at, skinned_at, "Skinning the targets"));

    BakeResult result;
    result.solved_bones = uint32_t(solved.poses.bones() - (problem.rig ? inputs.skeleton.bones.size() : 0));
    result.exact = solved.exact;
    result.coarse_sample = solved.coarse_sample;
    result.hangs_from_calmest = solved.hangs_from_calmest;
    result.details.rest_solved = !solved.offsets.empty();
    if (inputs.solve.max_gap_mm > 0) result.details.growth = {inputs.solve.max_gap_mm, false, solved.growth};
    build_result(job, std::move(solved), std::move(target_meshes), motion.space, result, machine,
                 progress.part(skinned_at, 1, "Adding detail keys"));
    return result;
}

} // namespace

Solved bake(Problem problem, const BakeOptions& options, bool with_report, const Machine& machine,
            const Progress& progress) {
    const double solved_at = with_report ? 0.6 : 1;
    const Progress solving = progress.part(0.02, solved_at);

    BakeJob job(check_inputs(std::move(problem), options), with_report, machine, progress.part(0, 0.02, "Reading"));
    prepare(job, machine, progress.part(0.02, 0.02, "Reading"));
    const double keyed_at = job.inputs.solve.springs ? 0.85 : wants_driver(job.inputs) ? 0.3 : 0.95;
    BakeResult result = job.device.run([&](const Machine& on) { return solve_on(on, job, solving.part(0, keyed_at)); });
    if (wants_driver(job.inputs))
        drive_garment(job, result, with_report, machine.threads, solving.part(keyed_at, 0.95));
    finish_clips(job.inputs, result, with_report, solving.part(0.95, 1, "Dropping keys"));
    if (job.inputs.problem.start)
        update_start_drivers(result.baked, job.inputs.skeleton.keeps_weights, job.inputs.notes);
    result.seconds = job.seconds();

    std::optional<Report> report;
    if (with_report) report = report_bake(job, result, progress.part(solved_at, 1, "Measuring"));
    const size_t rig_meshes = job.inputs.problem.rig ? job.inputs.skeleton.model->meshes.size() : 0;
    apply_engine_rules(job.inputs.solve.engine, result.baked.model, rig_meshes,
                       report ? report->notes : job.inputs.notes);
    return {std::move(result.baked.model), std::move(report)};
}

} // namespace bw
