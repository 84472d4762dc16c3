#include "tools/measure_model.hpp"

#include "evaluate/record_preview.hpp"
#include "evaluate/shape_mixes.hpp"
#include "solver/motion.hpp"
#include "tools/devices.hpp"
#include "tools/memory.hpp"

namespace bw {

Report measure_model(const Problem& problem, const Model& model, const Machine& machine, const Progress& progress) {
    problem.require_frames();
    problem.require_shapes();
    Pairing pairing = Pairing::find(problem, model);
    const MemoryPlan memory = plan_measure(JobSize::of(problem), machine.threads.count(), machine.memory_limit);
    memory.require_fit();
    Frames frames(problem.frames(), problem.vertices, memory.frames_held);
    DeviceChoice device(machine, measuring_seconds(frames));
    summarize_frames(problem, frames, {}, machine.threads, progress.part(0, 0.05, "Reading"));
    pairing.prefer_nearest(problem, frames, model);
    device.hold(frames);
    Report report = device.measure(problem, frames, model, pairing, true, progress.part(0.05, 1, "Measuring"));
    report.preview = preview_of(problem, frames, {&model}, pairing, report, machine.preview_bytes, progress);
    if (!problem.shapes.empty())
        report.face = measure_mixes(problem, frames, model, pairing, machine.threads, progress.part(1, 1, "Measuring"));
    device.add_to(report);
    return report;
}

} // namespace bw
