#include "evaluate/measure.hpp"

#include <algorithm>

#include "backend/spot_check.hpp"
#include "evaluate/gaps.hpp"

namespace bw {
namespace {

std::optional<Playback> playback_of(const Problem& problem, const PairedModel* paired) {
    if (paired == nullptr) return std::nullopt;
    return Playback{paired->model, paired->pairing.meshes, [&problem, paired](size_t frame) {
                        return !paired->poses.empty() ? *paired->poses[frame]
                                                      : paired_pose(problem, paired->model, paired->pairing, frame);
                    }};
}

Measurements play_and_compare(const Problem& problem, Frames& frames, const PairedModel& paired,
                              const MeasureOptions& options, const Machine& machine, const Progress& progress) {
    const Playback result = playback_of(problem, &paired).value();
    const auto baseline = playback_of(problem, options.baseline), source = playback_of(problem, options.source);
    const MeasureRequest request{result, baseline ? &*baseline : nullptr, source ? &*source : nullptr,
                                 options.with_surface ? problem.faces.get() : nullptr, problem.rest};
    Measurements measured = machine.backend.passes().measure(frames, request, progress);
    if (machine.reference == nullptr) return measured;
    spot_check(measured.result, frames, result);
    if (baseline) spot_check(measured.baseline, frames, *baseline);
    return measured;
}

Gaps gaps_in(Measured& measured, const Problem& problem) {
    return gaps_of(measured.frames, std::move(measured.vertex_worst_mm), clip_infos(problem));
}

} // namespace

void count_bones(const Model& model, std::span<const uint32_t> meshes, Report& report) {
    report.bones = uint32_t(std::ranges::count(used_nodes(model, meshes), 1));
    for (const uint32_t index : meshes) {
        const Skin& skin = model.meshes[index].skin;
        for (size_t vertex = 0; vertex < skin.size() && report.influences < skin.width; ++vertex)
            while (report.influences < skin.width && skin[vertex][report.influences].weight > 0) ++report.influences;
    }
}

Gaps measure_gaps(const Problem& problem, Frames& frames, const Model& model, const Pairing& pairing,
                  const Machine& machine, const Progress& progress) {
    Measurements measured = play_and_compare(problem, frames, {model, pairing}, {}, machine, progress);
    return gaps_in(measured.result, problem);
}

Report measure(const Problem& problem, Frames& frames, const PairedModel& result, const MeasureOptions& options,
               const Machine& machine, const Progress& progress) {
    const Model& model = result.model;
    const std::vector<uint32_t>& meshes = result.pairing.meshes;
    Report report;
    report.vertices = problem.vertices;
    report.clips = clip_infos(problem);
    count_bones(model, meshes, report);

    Measurements measured = play_and_compare(problem, frames, result, options, machine, progress);
    if (options.baseline != nullptr) report.solve.emplace().baseline = gaps_in(measured.baseline, problem);
    report.gaps = gaps_in(measured.result, problem);
    FrameFigures all;
    for (const FrameFigures& frame : measured.result.frames) all.add(frame);
    report.low = all.low;
    report.high = all.high;
    if (!options.with_surface) return report;

    report.surface = {all.facet.degrees(), all.shading.degrees(), std::max(1.0, measured.rest_stretch)};
    if (std::ranges::any_of(meshes, [&](uint32_t mesh) { return model.meshes[mesh].normals.empty(); }))
        report.surface.shading_deg.reset();
    return report;
}

} // namespace bw
