#include "tools/correct/correct.hpp"

#include <algorithm>

#include "skeleton/driven_amounts.hpp"
#include "skeleton/random_poses.hpp"
#include "solver/correctives/prune.hpp"
#include "tools/correct/correct_report.hpp"

namespace bw {
namespace {

/// Fits the shape keys of the joints that need them. With too many, keeps those that help most, and fits again.
std::vector<Corrective> fit_correctives(CorrectJob& job, const Progress& progress) {
    const CorrectOptions& options = job.options;
    const float least = std::max(job.least_gap(), float(options.skip_below_mm / options.unit_mm));
    std::vector<ShapeKeyAngle> shape_keys = job.training.shape_keys;
    std::erase_if(shape_keys, [&](const ShapeKeyAngle& one) {
        return job.skipped[one.joint] != 0 || job.joint_gaps[one.joint] <= least;
    });

    const bool too_many = options.max_keys > 0 && shape_keys.size() > options.max_keys;
    if (too_many)
        shape_keys = best_shape_keys(shape_keys, fit_shape_keys(job.task(), shape_keys, true, progress.part(0, 0.5)),
                                     options.max_keys, progress.part(0.5, 0.7));
    const std::vector<PatchFit> fits =
        fit_shape_keys(job.task(), shape_keys, false, progress.part(too_many ? 0.7 : 0, 1));
    for (Patch& patch : job.patches) patch.gaps = {};

    std::vector<Corrective> correctives = gather_correctives(job.task(), shape_keys, fits);
    drop_idle(correctives, least);
    if (correctives.empty())
        job.notes.push_back(message("no_correctives_needed",
                                    "No joint needs a key: none that is left bends the skin enough in these clips."));
    return correctives;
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
    if (options.amounts == Amounts::keyed) key_amounts(solved.model, options.fps, progress.part(0.8, 0.85, "Keying"));
    if (with_report)
        solved.report = report_correctives(job, "correct", correctives, table, progress.part(0.85, 1, "Measuring"));
    return solved;
}

Report find_joints(const Model& character, const Problem* reference, const CorrectOptions& options,
                   const Machine& machine, const Progress& progress) {
    check_character(character, options, machine.memory_limit);
    CorrectJob job(character, reference, options, false, machine, progress.part(0, 0.02, "Reading"));
    find_plain_gaps(job, progress.part(0.02, 0.6, "Posing"));
    return report_correctives(job, "joints", {}, {}, progress.part(0.6, 1, "Measuring"));
}

Model list_poses(const Model& character, const CorrectOptions& options, uint64_t memory_limit) {
    check_character(character, options, memory_limit);
    Notes notes;
    const TrainingSet training = make_training_set(WeldedMesh(character), options, notes);
    return {character.nodes, character.parents_first, character.meshes, {clip_of("Poses", training.poses, 1)}};
}

} // namespace bw
