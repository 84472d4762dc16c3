#include "tools/correct/correct_report.hpp"

#include <algorithm>

#include "evaluate/corrective_gaps.hpp"
#include "evaluate/gaps.hpp"
#include "evaluate/measure.hpp"

namespace bw {
namespace {

/// Those that bend skin, the largest gap first.
std::vector<JointReport> joints_of(const CorrectJob& job, std::span<const Corrective> correctives) {
    std::vector<JointReport> joints;
    const float least = job.least_gap();
    for (uint32_t joint = 0; joint < job.training.joints.size(); ++joint) {
        if (!(job.joint_gaps[joint] > least)) continue;
        const auto shape_keys =
            std::ranges::count(correctives, joint, [](const Corrective& one) { return one.shape_key.joint; });
        joints.push_back({job.training.joints[joint].bone, job.training.joints[joint].node,
                          job.joint_gaps[joint] * job.options.unit_mm, size_t(shape_keys)});
    }
    std::ranges::stable_sort(joints, std::greater(), &JointReport::gap_mm);
    return joints;
}

const char* target_name(const CorrectJob& job) {
    constexpr std::array kinds{"given", "clips", "sculpts"};
    return job.frames ? kinds[size_t(job.options.target_kind)] : job.deformer.name();
}

/// The estimates are of the bare fit. Limits, dropped offsets and rounding raise the gap by a factor that the result
/// shows. It is about the same for more shape keys, and falls to one towards plain skinning. `curve` rises in shape
/// keys.
void scale_to_result(std::span<KeyStep> curve, const KeyStep& plain, const KeyStep& result) {
    const auto above = std::ranges::lower_bound(curve, result.shape_keys, {}, &KeyStep::shape_keys);
    if (above == curve.end()) return;
    const KeyStep more = *above, fewer = above == curve.begin() ? more : *std::prev(above);
    const double along = ratio(std::log(double(result.shape_keys) / double(fewer.shape_keys)),
                               std::log(double(more.shape_keys) / double(fewer.shape_keys)));
    for (const auto gap : {&KeyStep::typical_mm, &KeyStep::rms_mm}) {
        const double estimate = std::pow(fewer.*gap, 1 - along) * std::pow(more.*gap, along);
        const double factor = std::max(1.0, ratio(result.*gap, estimate));
        if (!(estimate > 0 && estimate < plain.*gap)) continue;
        for (KeyStep& step : curve) {
            const double gained =
                std::clamp(std::log(step.*gap / plain.*gap) / std::log(estimate / plain.*gap), 0.0, 1.0);
            step.*gap = std::min(plain.*gap, step.*gap * std::pow(factor, std::sqrt(gained)));
        }
    }
}

/// Plain skinning and the result are measured, and the other steps are estimated.
std::vector<KeyStep> key_curve(const CorrectJob& job, const Ranking& ranking, const Report& report,
                               const Progress& progress) {
    const Gaps &before = report.solve.value().baseline, &after = report.gaps;
    const size_t shape_keys = report.correct.value().shape_keys;
    const KeyStep plain{0, before.typical_mm, before.rms_mm, true},
        result{shape_keys, after.typical_mm, after.rms_mm, true};
    if (shape_keys == 0) return {plain};
    std::vector<KeyStep> curve = estimate_key_curve(job.task(), job.reference, ranking, before, progress);
    scale_to_result(curve, plain, result);
    constexpr double near = 1.15; // the estimate for about as many would only differ by its own error
    std::erase_if(curve, [&](const KeyStep& step) {
        return double(std::max(step.shape_keys, shape_keys)) < near * double(std::min(step.shape_keys, shape_keys));
    });
    curve.insert(curve.end(), {plain, result});
    std::ranges::sort(curve, {}, &KeyStep::shape_keys);
    return curve;
}

/// Says if the shape keys fall well short of a paired target.
void note_shortfall(const CorrectJob& job, Report& report) {
    constexpr double met_mm = 1, little_gain = 0.7;
    const Gaps& gaps = report.gaps;
    const double plain_mm = report.solve.value().baseline.rms_mm;
    if (job.options.target_kind == TargetKind::sculpts && gaps.worst_mm > met_mm)
        report.notes.push_back(
            message("sculpt_not_met",
                    "The sculpt on frame {frame} of \"{clip}\" is missed by {gap_mm} mm. A sculpt needs a "
                    "joint that is bent, and bent differently than in any sculpt of another shape.",
                    gaps.worst_frame, report.clips[gaps.worst_clip].name, std::ceil(10 * gaps.worst_mm) / 10));
    if (job.options.target_kind == TargetKind::clips && gaps.rms_mm > little_gain * plain_mm && gaps.worst_mm > met_mm)
        report.notes.push_back(
            message("target_not_from_pose",
                    "Most of the target's difference from the skin does not follow the joints' angles. "
                    "Shape keys cannot show jiggle, or a change at rest. Check that the clips are the right ones."));
}

Report report_of(const CorrectJob& job, const char* tool, std::span<const Corrective> correctives,
                 CorrectiveGaps measured, double seconds, const Progress& progress) {
    Report report;
    report.tool = tool;
    report.vertices = job.body.vertices();
    report.clips = job.training.clips;
    report.notes = job.notes;
    if (!job.frames) report.smoothing = job.deformer.iterations();
    report.low = measured.low;
    report.high = measured.high;
    count_bones(job.body.model, skinned_meshes(job.body.model), report);
    report.correct = {target_name(job),
                      correctives.size(),
                      count_worse_frames(measured.after.frame_worst_mm, measured.before.frame_worst_mm),
                      job.memory_estimate,
                      joints_of(job, correctives),
                      std::move(measured.moved)};
    report.gaps = std::move(measured.after);
    report.solve = {"plain skinning",
                    std::move(measured.before),
                    job.options.engine.name,
                    "cpu",
                    job.machine.simd,
                    job.machine.threads.count(),
                    seconds};
    report.preview = preview_of(job.task(), job.reference, correctives, job.options.unit_mm, report,
                                job.machine.preview_bytes, progress);
    return report;
}

double seconds_of(const CorrectJob& job) {
    return job.stopwatch.seconds() - (job.frames ? job.frames->fetch_seconds() : 0);
}

} // namespace

Report report_correctives(const CorrectJob& job, std::span<const Corrective> correctives, const Ranking& ranking,
                          const Model& corrected, const Progress& progress) {
    const double seconds = seconds_of(job);
    CorrectiveGaps measured =
        measure_correctives(job.task(), job.reference, correctives, job.options.unit_mm, progress.part(0, 0.8));
    KeyCost cost = bytes_of_correctives(job.character, corrected, job.options.engine);
    cost.mean_active = measured.mean_active;
    cost.most_active = measured.most_active;
    Report report = report_of(job, "correct", correctives, std::move(measured), seconds, progress.part(0.8, 0.8));
    cost.curve = key_curve(job, ranking, report, progress.part(0.8, 1));
    report.correct.value().cost = std::move(cost);
    note_shortfall(job, report);
    return report;
}

Report report_joints(const CorrectJob& job, const Progress& progress) {
    const double seconds = seconds_of(job);
    return report_of(job, "joints", {},
                     measure_correctives(job.task(), job.reference, {}, job.options.unit_mm, progress), seconds,
                     progress);
}

} // namespace bw
