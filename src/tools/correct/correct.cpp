#include "tools/correct/correct.hpp"

#include <algorithm>
#include <utility>

#include "cpu/dispatch.hpp"
#include "geometry/smoothing.hpp"
#include "skeleton/driven_amounts.hpp"
#include "skeleton/random_poses.hpp"
#include "solver/correctives/gap_limits.hpp"
#include "solver/correctives/prune.hpp"
#include "tools/correct/correct_report.hpp"
#include "tools/correct/memory.hpp"
#include "tools/correct/skipped_parts.hpp"

namespace bw {
namespace {

/// A frame may be worse by this, which a report counts as rounding.
constexpr double allowed_rounding_mm = 0.004;

/// Where the gap grows with the square of the angle, as that to dual quaternions does, a ramp from rest overshoots it
/// at small angles. One that begins at this fraction of its shape key's angle overshoots by a third at most.
constexpr double late_onset = 0.25;

/// Which way a host's own reference grows is not known. The late onset is tried if the limits raise the error this
/// much.
constexpr double costly_limits = 1.2;

/// Offsets under this fraction of plain skinning's worst gap are left out: about a hundredth of a millimetre, or a
/// tenth where the number of shape keys is chosen for a game.
constexpr float least_offset = 1e-4F, least_affordable_offset = 1e-3F;

struct CorrectiveFit {
    std::vector<Corrective> correctives;
    LimitedError error;
    Ranking ranking;
};

/// Those of the joints that need any.
std::vector<ShapeKeyAngle> candidate_shape_keys(const CorrectJob& job, float least_gap, double onset) {
    std::vector<ShapeKeyAngle> shape_keys = job.training.shape_keys;
    std::erase_if(shape_keys, [&](const ShapeKeyAngle& one) {
        return job.skipped[one.joint] != 0 || job.joint_gaps[one.joint] <= least_gap;
    });
    for (ShapeKeyAngle& shape_key : shape_keys) shape_key.onset = onset;
    return shape_keys;
}

size_t shape_keys_to_keep(const CorrectOptions& options, const Ranking& ranking) {
    const size_t all = ranking.order.size();
    if (options.auto_max_keys) return options.target_kind == TargetKind::sculpts ? all : ranking.worthwhile();
    return options.max_keys > 0 ? std::min<size_t>(all, options.max_keys) : all;
}

float least_kept_offset(const CorrectJob& job) {
    const float fraction = job.options.auto_max_keys ? least_affordable_offset : least_offset;
    return std::max(fraction * job.task().worst_gap,
                    float(job.options.engine.least_offset * mm_per_unit / job.options.unit_mm));
}

/// Fits the shape keys and ranks them. With too many, keeps those that help most, and fits again. Then holds back what
/// would do harm.
CorrectiveFit fit_with_onset(CorrectJob& job, double onset, const Progress& progress) {
    const CorrectOptions& options = job.options;
    const float least = std::max(job.least_gap(), float(options.skip_below_mm / options.unit_mm));
    std::vector<ShapeKeyAngle> shape_keys = candidate_shape_keys(job, least, onset);
    if (options.target_kind == TargetKind::clips)
        job.regularization.ridge = cross_validated_ridge(job.task(), shape_keys, progress.part(0, 0.1));

    std::vector<PatchFit> fits = fit_shape_keys(job.task(), shape_keys, true, progress.part(0.1, 0.35));
    CorrectiveFit fit{{}, {}, rank_shape_keys(shape_keys, fits, job.body.size(), progress.part(0.35, 0.45))};
    if (const size_t count = shape_keys_to_keep(options, fit.ranking); count < shape_keys.size()) {
        shape_keys = fit.ranking.best(shape_keys, count);
        fits.clear();
        fits = fit_shape_keys(job.task(), shape_keys, false, progress.part(0.45, 0.6));
    }
    if (!job.frames) // else there may be a second fit
        for (Patch& patch : job.patches) patch.gaps = {};

    fit.correctives = gather_correctives(job.task(), shape_keys, std::exchange(fits, {}), least_kept_offset(job));
    drop_idle(fit.correctives, least);
    fit.error = limit_gaps(job.task(), job.reference, fit.correctives, float(allowed_rounding_mm / options.unit_mm),
                           progress.part(0.6, 1));
    return fit;
}

CorrectiveFit fit_correctives(CorrectJob& job, const Progress& progress) {
    const bool given = job.frames.has_value(), sculpted = job.options.target_kind == TargetKind::sculpts;
    const bool quadratic = !given && job.deformer.kind == Deformer::Kind::dual_quaternion;
    CorrectiveFit fit = fit_with_onset(job, quadratic ? late_onset : 0, progress.part(0, given ? 0.7 : 1));
    if (given && !sculpted && fit.error.after > costly_limits * fit.error.before) {
        CorrectiveFit late = fit_with_onset(job, late_onset, progress.part(0.7, 1));
        if (!late.correctives.empty() && late.error.after < fit.error.after) fit = std::move(late);
    }
    for (Patch& patch : job.patches) patch.gaps = {};

    if (fit.correctives.empty() && (!sculpted || job.task().worst_gap <= job.least_gap())) // else a sculpt is not met
        job.notes.insert(job.notes.begin(),
                         message("no_correctives_needed",
                                 "No joint needs a key: none that is left bends the skin enough in these clips."));
    return fit;
}

} // namespace

Solved correct(const Model& character, const Problem* target, const CorrectOptions& options, bool with_report,
               const Machine& machine, const Progress& progress) {
    check_character(character, target, options, machine.memory_limit);
    CorrectJob job(character, target, options, true, machine, progress.part(0, 0.08, "Reading"));
    find_plain_gaps(job, progress.part(0.08, 0.3, "Posing"));
    const CorrectiveFit fit = fit_correctives(job, progress.part(0.3, 0.85, "Fitting"));

    const DriverTable table = table_for(fit.correctives, job.training.joints);
    Solved solved{with_shapes(job.task(), fit.correctives, table, options.engine), {}};
    const auto followed = options.auto_max_keys ? FollowedKeyframes::denser_than_frames : FollowedKeyframes::all;
    if (options.amounts == Amounts::keyed)
        key_amounts(solved.model, options.fps, followed, machine.threads, progress.part(0.85, 0.9, "Keying"));
    if (with_report)
        solved.report =
            report_correctives(job, fit.correctives, fit.ranking, solved.model, progress.part(0.9, 1, "Measuring"));
    return solved;
}

Report find_joints(const Model& character, const Problem* target, const CorrectOptions& options, const Machine& machine,
                   const Progress& progress) {
    check_character(character, target, options, machine.memory_limit);
    CorrectJob job(character, target, options, false, machine, progress.part(0, 0.02, "Reading"));
    find_plain_gaps(job, progress.part(0.02, 0.6, "Posing"));
    return report_joints(job, progress.part(0.6, 1, "Measuring"));
}

Model list_poses(const Model& character, const CorrectOptions& options, uint64_t memory_limit) {
    check_character(character, nullptr, options, memory_limit);
    Notes notes;
    TrainingSet training(WeldedMesh(character), options, nullptr, notes);
    require_room_to_list(character, training, memory_limit);
    training.draw_mixed_poses();
    std::vector<ModelPose> poses;
    while (poses.size() < training.size()) poses.push_back(training.pose(poses.size()));
    return {character.nodes, character.parents_first, character.meshes, {clip_of("Poses", poses, 1)}};
}

void smooth_frames(const Model& character, std::span<Vec3f> frames, const CorrectOptions& options,
                   const Machine& machine, const Progress& progress) {
    const WeldedMesh body(character);
    Notes notes;
    Deformer deformer = options.deformer;
    deformer.kind = Deformer::Kind::delta_mush;
    deformer = suited_to(body, deformer, notes);
    apply_delta_mush(body, frames, {deformer, {}, {}, correction_strengths(body, options, deformer)},
                     cpu::choose_kernels(machine.simd), machine.threads, progress);
}

} // namespace bw
