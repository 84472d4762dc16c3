#include "tools/budget/budget_report.hpp"

#include "evaluate/record_preview.hpp"
#include "skeleton/driven_helpers.hpp"

namespace bw {
namespace {

/// The gaps count as hardly changed above this fraction of Limit Total's.
constexpr double little_gain = 0.95;

/// Converts the gaps to the character's unit, since `measure` takes one unit to be a metre.
void rescale(Gaps& gaps, double unit_mm) {
    const double factor = unit_mm / mm_per_unit;
    for (double* figure : {&gaps.worst_mm, &gaps.typical_mm, &gaps.rms_mm}) *figure *= factor;
    for (std::vector<float>* list : {&gaps.frame_worst_mm, &gaps.frame_typical_mm, &gaps.vertex_worst_mm})
        for (float& gap : *list) gap *= float(factor);
}

/// With the last `count` helper bones keyed by their drivers.
Gaps driven_gaps(BudgetJob& job, Model& fitted, size_t count, const Progress& progress) {
    Threads& threads = job.machine.threads;
    std::vector<Clip> solved = fitted.clips;
    for (const auto& driver : std::span(fitted.drivers.value().helpers).last(count))
        key_helper(fitted, *driver, job.pairing.clips, job.options.fps, threads, progress.part(0, 0));
    Gaps gaps = measure_gaps(job.motion, *job.frames, fitted, job.pairing, job.machine, progress);
    fitted.clips = std::move(solved);
    rescale(gaps, job.options.unit_mm);
    return gaps;
}

void note_gain(BudgetJob& job, const BudgetReport& details, const Gaps& gaps, const Gaps& baseline) {
    if (const size_t added = details.helper_bones.size(); added < job.options.helper_bones)
        job.notes.push_back(
            added == 0
                ? message("no_helper_bones", "No helper bone was added: none would close the gap.")
                : message("unused_helper_bones",
                          "Only {bones} of the {cap} helper bones would close the gap; the others were not added.",
                          added, job.options.helper_bones));
    if (job.given_reference != nullptr) return;
    if (details.vertices_over_limit == 0 && !job.has_deformer())
        job.notes.push_back(message("already_within_budget", "The skin already fits in {influences} bones per vertex.",
                                    job.options.influences));
    else if (gaps.worst_mm >= little_gain * baseline.worst_mm && gaps.rms_mm >= little_gain * baseline.rms_mm)
        job.notes.push_back(message("little_gain", "There is little to gain here over Limit Total."));
}

} // namespace

Report report_budget(BudgetJob& job, Model& fitted, std::span<const Bone> helpers, BudgetReport details,
                     const Progress& progress) {
    Frames& frames = *job.frames;
    Threads& threads = job.machine.threads;
    const double seconds = job.stopwatch.seconds() - frames.fetch_seconds();
    const double share = helpers.empty() ? 1 : 0.6;
    std::vector<const ModelPose*> poses(helpers.empty() ? frames.size() : 0); // all three models then share them
    for (size_t i = 0; i < poses.size(); ++i) poses[job.frame_of_pose[i]] = &job.poses[i];
    const PairedModel limited{job.limited, job.pairing, poses}, own{job.character, job.pairing, poses};
    const bool follows_own_skin = job.given_reference == nullptr && !job.has_deformer();
    Report report = measure(job.motion, frames, {fitted, job.pairing, poses},
                            {.baseline = &limited, .source = follows_own_skin ? &own : nullptr}, job.machine,
                            progress.part(0, share));
    Gaps baseline = std::move(report.solve.value().baseline);
    if (!helpers.empty()) details.driven = driven_gaps(job, fitted, helpers.size(), progress.part(share, 1));
    for (Gaps* gaps : {&report.gaps, &baseline}) rescale(*gaps, job.options.unit_mm);

    for (const Bone& helper : helpers) details.helper_bones.push_back(fitted.nodes[helper.node].name);
    for (size_t node = 0; node < job.removed.size(); ++node)
        if (job.removed[node] != 0) details.removed_bones.push_back(fitted.nodes[node].name);
    details.target = job.given_reference != nullptr ? "given" : job.options.deformer.name();
    note_gain(job, details, report.gaps, baseline);

    report.tool = "budget";
    report.notes = job.notes;
    report.smoothing = job.deformer.iterations();
    report.budget = std::move(details);
    report.solve = {
        "limit total", std::move(baseline), job.options.engine.name, "cpu", job.machine.simd, threads.count(), seconds};
    report.preview = preview_of(job.motion, frames, {&fitted, &job.limited}, job.pairing, report, job.machine, progress,
                                job.options.unit_mm);
    return report;
}

} // namespace bw
