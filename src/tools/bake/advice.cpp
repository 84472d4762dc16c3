#include "tools/bake/advice.hpp"

#include "solver/decomposition/scale_trial.hpp"

namespace bw {
namespace {

/// Above this shading angle, folds look flat beside the source's.
constexpr double large_shading_deg = 8;

bool plays_only_rigid_bones(const Engine& engine) { return engine.name == std::string_view("roblox"); }

} // namespace

void advise_detail_keys(const BakeJob& job, const BakeResult& result, Report& report) {
    const BakeInputs& inputs = job.inputs;
    const size_t asked = inputs.solve.detail_keys, made = result.baked.detail_keys.size();
    const bool needs_scale = std::ranges::count(report.notes, std::string_view("scale_would_help"), &Message::code) > 0;
    const bool bones_do_all = result.exact && inputs.solve.bone_scale != BoneScale::axes; // which tilt normals
    report.bake.value().detail_keys_would_help =
        asked == 0 && !bones_do_all && !needs_scale && report.surface.shading_deg.value_or(0) > large_shading_deg &&
        !inputs.solve.springs && !inputs.problem.start && inputs.problem.shapes.empty() &&
        !plays_only_rigid_bones(inputs.solve.engine);
    if (inputs.problem.start && made > 0)
        report.notes.push_back(message("start_detail_keys",
                                       "The start's detail keys get new amounts, but are not solved again or added to "
                                       "new targets. Baking all the clips and targets together would come closer."));
    if (made < asked)
        report.notes.push_back(
            message("unused_detail_keys",
                    "Used {keys} of the {cap} [detail keys](detail_keys): more would change nothing.", made, asked));
}

void advise_bone_scale(BakeJob& job, const BakeResult& result, Report& report, const Progress& progress) {
    constexpr size_t frames_tried = 12;
    constexpr double much_closer = 0.4, invisible_gap = 1e-3; // of the RMS gap, and of the mesh's size
    const BakeInputs& inputs = job.inputs;
    const Problem& problem = inputs.problem;
    const std::optional<Gaps>& unlooped = report.bake.value().unlooped;
    const Gaps& gaps = unlooped ? *unlooped : report.gaps;
    if (inputs.solve.bone_scale != BoneScale::none || inputs.solve.makes_chains() || problem.rig || problem.start ||
        !problem.shapes.empty() || plays_only_rigid_bones(inputs.solve.engine) || result.exact ||
        gaps.worst_mm < invisible_gap * job.summary.rest_box.diagonal() * mm_per_unit ||
        !gaps_change_size(job.solved_frames, *problem.faces, gaps.vertex_worst_mm))
        return;

    Motion motion = select_motion(job.summary, job.solved_frames, spread_frames(job.frames.size(), frames_tried),
                                  job.device.machine().threads);
    const ScaleTrial trial = job.device.run([&](const Machine& machine) {
        return try_bone_scale(*result.coarse_sample, motion, result.solved_bones, inputs.solve.influences, machine,
                              progress);
    });
    const bool needs_axes = trial.uniform > much_closer || trial.axes < much_closer * trial.uniform - 0.01;
    const double left = needs_axes ? trial.axes : trial.uniform;
    if (left > much_closer) return;
    report.notes.push_back(message("scale_would_help",
                                   "The source changes its size, which rigid bones follow badly. In a quick trial, {} "
                                   "took {percent}% off the RMS gap.",
                                   needs_axes ? phrase("[bones that scale along their axes](bone_scale=axes)")
                                              : phrase("[bones that scale uniformly](bone_scale=uniform)"),
                                   std::floor(100 * (1 - left))));
}

} // namespace bw
