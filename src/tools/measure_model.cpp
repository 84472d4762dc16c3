#include "tools/measure_model.hpp"

#include "evaluate/measure.hpp"
#include "evaluate/record_preview.hpp"
#include "evaluate/shape_mixes.hpp"
#include "solver/motion.hpp"
#include "tools/devices.hpp"
#include "tools/memory.hpp"
#include "tools/vertex_order.hpp"

namespace bw {

Report measure_model(const Problem& given, const Model& model, const Machine& machine, const Progress& progress) {
    given.require_frames();
    given.require_shapes();
    Pairing pairing = Pairing::find(given, model);
    const MemoryPlan memory = plan_measure(JobSize::of(given), machine.threads.count(), machine.memory_limit);
    memory.require_fit();
    Frames frames(given.frames(), given.vertices, memory.frames_held, &machine.threads);
    const Progress reading = progress.part(0, 0.05, "Reading");
    DeviceChoice device(machine, measuring_seconds(frames), {.influences = 0}, frames, given.faces, reading);
    device.run([&](const Machine& on) { return summarize_frames(given, frames, {}, on, reading); });
    pairing.prefer_nearest(given, frames, model);
    const std::optional<ReorderedSource> reordered =
        in_order_of_result(given, frames, model, pairing, machine.threads, progress);
    const Problem& problem = reordered ? reordered->problem : given;
    if (reordered) frames = reordered->frames;

    Report report = device.run([&](const Machine& on) {
        return measure(problem, frames, {model, pairing}, {.with_surface = true}, on,
                       progress.part(0.05, 1, "Measuring"));
    });
    report.preview = preview_of(problem, frames, {&model}, pairing, report, machine, progress);
    if (!problem.shapes.empty())
        report.face = measure_mixes(problem, frames, model, pairing, machine.threads, progress.part(1, 1, "Measuring"));
    if (reordered)
        report.notes.push_back(message("other_vertex_order",
                                       "The result has its vertices in another order, so each was matched to the "
                                       "source's vertex that moves most like it. Where a gap is as long as an edge, "
                                       "that makes it look smaller."));
    device.add_to(report);
    return report;
}

} // namespace bw
