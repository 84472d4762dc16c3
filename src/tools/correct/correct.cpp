#include "tools/correct/correct.hpp"

#include <algorithm>
#include <utility>

#include "skeleton/driven_amounts.hpp"
#include "skeleton/random_poses.hpp"
#include "solver/correctives/gap_limits.hpp"
#include "solver/correctives/prune.hpp"
#include "tools/correct/correct_report.hpp"
#include "tools/correct/memory.hpp"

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

struct CorrectiveFit {
    std::vector<Corrective> correctives;
    LimitedError error;
};

/// Fits the shape keys of the joints that need them. With too many, keeps those that help most, and fits again. Then
/// holds every frame within plain skinning's gap.
CorrectiveFit fit_with_onset(CorrectJob& job, double onset, const Progress& progress) {
    const CorrectOptions& options = job.options;
    const float least = std::max(job.least_gap(), float(options.skip_below_mm / options.unit_mm));
    std::vector<ShapeKeyAngle> shape_keys = job.training.shape_keys;
    std::erase_if(shape_keys, [&](const ShapeKeyAngle& one) {
        return job.skipped[one.joint] != 0 || job.joint_gaps[one.joint] <= least;
    });
    for (ShapeKeyAngle& shape_key : shape_keys) shape_key.onset = onset;

    const bool too_many = options.max_keys > 0 && shape_keys.size() > options.max_keys;
    if (too_many)
        shape_keys = best_shape_keys(shape_keys, fit_shape_keys(job.task(), shape_keys, true, progress.part(0, 0.4)),
                                     options.max_keys, progress.part(0.4, 0.55));
    std::vector<PatchFit> fits = fit_shape_keys(job.task(), shape_keys, false, progress.part(too_many ? 0.55 : 0, 0.8));
    if (!job.frames) // else there may be a second fit
        for (Patch& patch : job.patches) patch.gaps = {};

    CorrectiveFit fit{gather_correctives(job.task(), shape_keys, std::exchange(fits, {})), {}};
    drop_idle(fit.correctives, least);
    fit.error = limit_gaps(job.task(), job.reference, fit.correctives, float(allowed_rounding_mm / options.unit_mm),
                           progress.part(0.8, 1));
    return fit;
}

std::vector<Corrective> fit_correctives(CorrectJob& job, const Progress& progress) {
    const bool given = job.frames.has_value();
    const bool quadratic = !given && job.options.deformer.kind == Deformer::Kind::dual_quaternion;
    CorrectiveFit fit = fit_with_onset(job, quadratic ? late_onset : 0, progress.part(0, given ? 0.7 : 1));
    if (given && fit.error.after > costly_limits * fit.error.before) {
        CorrectiveFit late = fit_with_onset(job, late_onset, progress.part(0.7, 1));
        if (!late.correctives.empty() && late.error.after < fit.error.after) fit = std::move(late);
    }
    for (Patch& patch : job.patches) patch.gaps = {};

    if (fit.correctives.empty())
        job.notes.push_back(message("no_correctives_needed",
                                    "No joint needs a key: none that is left bends the skin enough in these clips."));
    return std::move(fit.correctives);
}

} // namespace

Solved correct(const Model& character, const Problem* reference, const CorrectOptions& options, bool with_report,
               const Machine& machine, const Progress& progress) {
    check_character(character, options, machine.memory_limit);
    CorrectJob job(character, reference, options, true, machine, progress.part(0, 0.02, "Reading"));
    find_plain_gaps(job, progress.part(0.02, 0.4, "Posing"));
    const std::vector<Corrective> correctives = fit_correctives(job, progress.part(0.4, 0.8, "Fitting"));

    const DriverTable table = table_for(correctives, job.training.joints);
    Solved solved{with_shapes(job.task(), correctives, table), {}};
    if (options.amounts == Amounts::keyed)
        key_amounts(solved.model, options.fps, machine.threads, progress.part(0.8, 0.85, "Keying"));
    if (with_report)
        solved.report = report_correctives(job, "correct", correctives, progress.part(0.85, 1, "Measuring"));
    return solved;
}

Report find_joints(const Model& character, const Problem* reference, const CorrectOptions& options,
                   const Machine& machine, const Progress& progress) {
    check_character(character, options, machine.memory_limit);
    CorrectJob job(character, reference, options, false, machine, progress.part(0, 0.02, "Reading"));
    find_plain_gaps(job, progress.part(0.02, 0.6, "Posing"));
    return report_correctives(job, "joints", {}, progress.part(0.6, 1, "Measuring"));
}

Model list_poses(const Model& character, const CorrectOptions& options, uint64_t memory_limit) {
    check_character(character, options, memory_limit);
    Notes notes;
    TrainingSet training(WeldedMesh(character), options, notes);
    require_room_to_list(character, training, memory_limit);
    training.draw_mixed_poses();
    std::vector<ModelPose> poses;
    while (poses.size() < training.size()) poses.push_back(training.pose(poses.size()));
    return {character.nodes, character.parents_first, character.meshes, {clip_of("Poses", poses, 1)}};
}

} // namespace bw
