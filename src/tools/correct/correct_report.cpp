#include "tools/correct/correct_report.hpp"

#include <algorithm>

#include "evaluate/corrective_gaps.hpp"
#include "evaluate/gaps.hpp"
#include "evaluate/measure.hpp"

namespace bw {
namespace {

/// Those that bend skin, the largest gap first.
std::vector<JointReport> report_joints(const CorrectJob& job, std::span<const Corrective> correctives) {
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

} // namespace

Report report_correctives(const CorrectJob& job, const char* tool, std::span<const Corrective> correctives,
                          const Progress& progress) {
    const double seconds = job.stopwatch.seconds() - (job.frames ? job.frames->fetch_seconds() : 0);
    CorrectiveGaps measured =
        measure_correctives(job.task(), job.reference, correctives, job.options.unit_mm, progress);
    Report report;
    report.tool = tool;
    report.vertices = job.body.vertices();
    report.clips = job.training.clips;
    report.notes = job.notes;
    report.low = measured.low;
    report.high = measured.high;
    count_bones(job.body.model, skinned_meshes(job.body.model), report);
    report.correct = {job.frames ? "given" : job.options.deformer.name(),
                      correctives.size(),
                      count_worse_frames(measured.after.frame_worst_mm, measured.before.frame_worst_mm),
                      job.memory_estimate,
                      report_joints(job, correctives),
                      std::move(measured.moved)};
    report.gaps = std::move(measured.after);
    report.solve = {"plain skinning", std::move(measured.before),  "custom", "cpu",
                    job.machine.simd, job.machine.threads.count(), seconds};
    report.preview = preview_of(job.task(), job.reference, correctives, job.options.unit_mm, report,
                                job.machine.preview_bytes, progress);
    return report;
}

} // namespace bw
