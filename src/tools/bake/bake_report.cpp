#include "tools/bake/bake_report.hpp"

#include <array>
#include <iomanip>

#include "evaluate/loop_jumps.hpp"
#include "evaluate/measure.hpp"
#include "evaluate/quick_method.hpp"
#include "evaluate/record_preview.hpp"
#include "evaluate/shape_mixes.hpp"
#include "skeleton/build_model.hpp"
#include "tools/bake/advice.hpp"
#include "tools/bake/start_inputs.hpp"
#include "tools/bake/target_meshes.hpp"

namespace bw {
namespace {

/// No viewer would see a pinned vertex stray by less than this.
constexpr double exact_pin_mm = 0.1;

MessageValue in_mm(double mm) {
    return {mm, mm < 999.5 ? text(std::setprecision(3), mm, " mm") : text(std::fixed, std::setprecision(0), mm, " mm")};
}

bool skips_frames(const KeyframeOptions& options) { return options.every > 1 || options.fps > 0; }

/// Returns how many of the bones that carry a vertex are new.
uint32_t count_new_bones(const BakeInputs& inputs, const BakedModel& baked, BakeReport& details) {
    const size_t old = baked.first_new_node;
    const std::vector<uint8_t> used = used_nodes(baked.model, baked.pairing.meshes);
    for (size_t node = 0; node < old && inputs.problem.rig; ++node)
        if (used[node] != 0) details.rig_bones.push_back(baked.model.nodes[node].name);
    return uint32_t(std::ranges::count(std::span(used).subspan(old), 1));
}

PinReport report_pins(const BakeInputs& inputs, Report& report) {
    const std::vector<uint32_t>& pinned = inputs.problem.pinned;
    const auto worst_of = [&](const Gaps& gaps) {
        double worst = 0;
        for (const uint32_t vertex : pinned) worst = std::max<double>(worst, gaps.vertex_worst_mm[vertex]);
        return worst;
    };
    const PinReport details{pinned.size(), worst_of(report.gaps)};
    const bool by_loop = worst_of(report.bake.value().unlooped.value_or(report.gaps)) < details.worst_mm - exact_pin_mm;
    const Message cause =
        by_loop ? phrase("the loop blends them too.")
        : inputs.problem.rig
            ? phrase("they follow [the rig's nearest bones](rig_bones), and the source's do not quite.")
        : skips_frames(inputs.keyframes) || inputs.keyframes.tolerance_mm > 0
            ? phrase("not every frame has a key.")
            : phrase("they bend, and half of the bones could not follow that exactly.");
    if (details.worst_mm > exact_pin_mm)
        report.notes.push_back(message("pins_not_exact", "The pinned vertices stray by up to {worst_mm}: {}",
                                       in_mm(details.worst_mm), cause));
    return details;
}

StartReport report_start(const BakeInputs& inputs) {
    constexpr std::array words{"nothing", "bones", "weights"};
    StartReport details{words.at(size_t(inputs.problem.start.value().keep)),
                        {},
                        size_t(std::ranges::count(locked_vertices(inputs.problem), 1))};
    for (const Bone& bone : inputs.skeleton.bones)
        if (bone.role == BoneRole::locked) details.locked_bones.push_back(inputs.skeleton.model->nodes[bone.node].name);
    return details;
}

Message unused_bones_note(bool suffice, uint32_t added, uint32_t asked) {
    if (suffice)
        return message("unused_bones", "Used {bones} of the {cap} bones: more would bring it no closer.", added, asked);
    return message("idle_bones", "Used {bones} of the {cap} bones: the others ended up carrying no vertex.", added,
                   asked);
}

void note_chains(const BakeInputs& inputs, const BakeResult& result, Report& report) {
    const bool has_chains = !result.baked.chains.empty();
    if (!has_chains)
        report.notes.push_back(
            message("no_chains", "There are no [chains](skeleton=chains), since no part of the source hangs loose, or "
                                 "no bones were left for them. [Free bones](skeleton=free) can follow what is held."));
    else if (result.hangs_from_calmest)
        report.notes.push_back(message("chains_not_held",
                                       "No part of the source is still or rigid, so [the chains](skeleton=chains) hang "
                                       "from its calmest part. To choose where, give [pins](pins)."));
    if (has_chains && !inputs.solve.springs && report.gaps.rms_mm > report.solve.value().baseline.rms_mm)
        report.notes.push_back(
            message("chains_do_not_suit",
                    "[Chains](skeleton=chains) follow this source less closely than even the quick "
                    "method. They suit what hangs and does not stretch: try [free bones](skeleton=free)."));
    // Chains that have mirror images may leave one bone over.
    if (const auto made = uint32_t(result.baked.new_bones());
        has_chains && inputs.solve.max_gap_mm == 0 && made + 1 < inputs.solve.bones)
        report.notes.push_back(unused_bones_note(true, made, inputs.solve.bones));
}

void note_largest_gap(const BakeJob& job, uint32_t added, Report& report) {
    const BakeInputs& inputs = job.inputs;
    BakeReport& details = report.bake.value();
    const double limit = details.growth.value().limit_mm, worst = details.unlooped.value_or(report.gaps).worst_mm;
    details.growth->met = worst <= limit;
    if (details.reduction && details.reduction->tolerance_mm < inputs.keyframes.tolerance_mm)
        report.notes.push_back(
            message("key_tolerance_reduced",
                    "Keys were dropped within {tolerance_mm}, which is what the bones left of the largest gap.",
                    in_mm(details.reduction->tolerance_mm)));
    const Message cause = job.has_thrown_vertices ? phrase(" The search left the thrown vertices out.")
                          : skips_frames(inputs.keyframes)
                              ? phrase(" Bones cannot close a gap between two keys: try without [skipping "
                                       "frames](every) and without [another frame rate](out_fps).")
                              : Message();
    if (worst > limit)
        report.notes.push_back(message("max_gap_not_met",
                                       "The largest gap of {limit_mm} was not met within the cap of {cap} "
                                       "[bones](bones). This is the closest result: {worst_mm}, with {bones}.{}",
                                       in_mm(limit), inputs.solve.bones, in_mm(worst), added, cause));
    else if (report.gaps.worst_mm > limit)
        report.notes.push_back(message("max_gap_met_outside_loop",
                                       "The largest gap of {limit_mm} is met, except where the loop blends.",
                                       in_mm(limit)));
}

/// Completes a report from its gaps: the bones, the pins, whether the largest gap was met, and notes on these.
void sum_up_bake(const BakeJob& job, const BakeResult& result, Report& report) {
    const BakeInputs& inputs = job.inputs;
    BakeReport& details = report.bake.value();
    const uint32_t asked = details.bones_requested = inputs.solve.bones,
                   added = count_new_bones(inputs, result.baked, details);
    report.bones -= uint32_t(details.rig_bones.size());
    details.cost = cost_of(result.baked, result.target_meshes);
    details.chains = result.baked.chains;
    if (inputs.solve.makes_chains()) note_chains(inputs, result, report);
    if (inputs.problem.start) details.start = report_start(inputs);
    note_jumps(inputs.problem, inputs.skeleton, result.baked, report.notes);
    if (!inputs.problem.pinned.empty()) details.pins = report_pins(inputs, report);

    if (details.growth) note_largest_gap(job, added, report);
    else if (added < asked && !inputs.solve.makes_chains() &&
             !(details.pins && details.pins->vertices == report.vertices))
        report.notes.push_back(unused_bones_note(result.exact, added, asked));
}

Gaps measure_gaps_of(BakeJob& job, Frames& frames, const BakedModel& baked, const Progress& progress) {
    return job.device.run([&](const Machine& machine) {
        return measure_gaps(job.inputs.problem, frames, baked.model, baked.pairing, machine, progress);
    });
}

/// The quick method's model, with as many bones as were asked for, or as the solve took if their number was left to it.
/// To save memory, its mesh takes the job's rest pose.
BakedModel quick_model(BakeJob& job, uint32_t solved_bones) {
    const BakeInputs& inputs = job.inputs;
    const SolveOptions& options = inputs.solve;
    Threads& threads = job.device.machine().threads;
    const uint32_t bones = inputs.problem.start || options.max_gap_mm > 0 ? std::max(1U, solved_bones) : options.bones;
    Motion motion =
        select_motion(job.summary, job.has_thrown_vertices ? job.solved_frames : job.frames, job.keyframes, threads);
    auto [weights, poses] = job.device.run(
        [&](const Machine& on) { return quick_method(motion, bones, options.influences, on.backend.passes()); });

    // Each bone's pivot is its own vertex, so the other vertices need only join the model once it is built.
    Mesh pivots;
    for (const uint32_t vertex : weights.bone_vertices) pivots.positions.push_back(job.summary.rest[vertex]);
    pivots.skin = Skin::rigid(first_indices(poses.bones()));
    BakedModel quick = build_model(root_skeleton(inputs.problem, inputs.keyframes.prefix, motion.space),
                                   std::move(pivots), poses, motion.space, inputs.problem, inputs.keyframes, threads);
    Mesh& mesh = quick.model.meshes.back();
    mesh.positions = std::move(job.summary.rest);
    mesh.skin = std::move(weights.skin);
    for (size_t bone = 0; bone < poses.bones(); ++bone) { // the skin numbers its joints as the bones
        mesh.joints[bone] = quick.binding.joints[quick.binding.joint_of_bone[bone]];
        mesh.inverse_binds[bone] = quick.binding.inverse_binds[quick.binding.joint_of_bone[bone]];
    }
    return quick;
}

Report measure_beside_quick_method(BakeJob& job, const BakeResult& result, const Progress& progress) {
    BakedModel quick = quick_model(job, result.solved_bones);
    const PairedModel baseline{quick.model, quick.pairing};
    Report report = job.device.run([&](const Machine& machine) {
        return measure(job.inputs.problem, job.frames, {result.baked.model, result.baked.pairing},
                       {.with_surface = true, .baseline = &baseline}, machine, progress);
    });
    job.summary.rest = std::move(quick.model.meshes.back().positions);
    return report;
}

} // namespace

Report report_bake(BakeJob& job, BakeResult& result, const Progress& progress) {
    const Problem& problem = job.inputs.problem;
    BakedModel& baked = result.baked;
    const Machine solved_on = job.device.machine();
    progress.report(0);
    Report report = measure_beside_quick_method(job, result, progress.part(0, 0.8));
    report.preview = preview_of(problem, job.frames, {&baked.model}, baked.pairing, report, solved_on, progress);
    report.tool = "bake";
    report.solve = {"quick",
                    std::move(report.solve.value().baseline),
                    job.inputs.solve.engine.name,
                    solved_on.device,
                    solved_on.simd,
                    solved_on.threads.count(),
                    result.seconds};

    const Progress extras = progress.part(0.8, 1);
    if (!result.unlooped.empty()) {
        baked.model.clips.swap(result.unlooped);
        result.details.unlooped = measure_gaps_of(job, job.solved_frames, baked, extras);
        baked.model.clips.swap(result.unlooped);
    }
    measure_target_meshes(job, result, solved_on.threads, extras);
    if (!problem.shapes.empty())
        report.face = measure_mixes(problem, job.frames, baked.model, baked.pairing, solved_on.threads, extras);

    report.bake = std::move(result.details);
    report.notes = std::move(job.inputs.notes);
    sum_up_bake(job, result, report);
    advise_bone_scale(job, result, report, progress.part(1, 1));
    advise_detail_keys(job, result, report);
    if (solved_on.accelerator != nullptr && report.bake->garment)
        report.notes.push_back(message("driver_on_cpu", "The garment's {} fitted on the CPU; the GPU solved the rest.",
                                       result.springs ? "springs were" : "driver was"));
    job.device.add_to(report);
    return report;
}

} // namespace bw
