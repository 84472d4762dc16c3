#include "evaluate/measure.hpp"

#include <algorithm>

#include "backend/spot_check.hpp"
#include "evaluate/gaps.hpp"

namespace bw {
namespace {

Measured play_and_compare(const Problem& problem, Frames& frames, const Model& model, const Pairing& pairing,
                          const Lists* faces, const Machine& machine, const Progress& progress) {
    const Playback playback{model, pairing.meshes,
                            [&](size_t frame) { return paired_pose(problem, model, pairing, frame); }, faces};
    Measured measured = machine.backend.passes().measure(frames, playback, progress);
    if (machine.reference != nullptr) spot_check(measured, frames, playback);
    return measured;
}

/// The factor by which the bind mesh's edges lie outside the lengths that they have in the source: one for a mesh of
/// the source, and more for a crumpled one.
double rest_stretch(const Problem& problem, Frames& frames, const Model& model, std::span<const uint32_t> meshes,
                    Passes& passes) {
    if (problem.faces->size() == 0) return 1;
    std::vector<Vec3f> joined;
    for (const uint32_t mesh : meshes.first(meshes.size() > 1 ? meshes.size() : 0))
        joined.insert(joined.end(), model.meshes[mesh].positions.begin(), model.meshes[mesh].positions.end());
    const std::vector<Vec3f>& bind_mesh = meshes.size() > 1 ? joined : model.meshes[meshes[0]].positions;
    return std::max(1.0, passes.rest_stretch(frames, *problem.faces, problem.rest, bind_mesh));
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
    Measured measured = play_and_compare(problem, frames, model, pairing, nullptr, machine, progress);
    return gaps_of(measured.frames, std::move(measured.vertex_worst_mm), clip_infos(problem));
}

Report measure(const Problem& problem, Frames& frames, const Model& model, const Pairing& pairing, bool with_surface,
               const Machine& machine, const Progress& progress) {
    Report report;
    report.vertices = problem.vertices;
    report.clips = clip_infos(problem);
    count_bones(model, pairing.meshes, report);

    Measured measured = play_and_compare(problem, frames, model, pairing, with_surface ? problem.faces.get() : nullptr,
                                         machine, progress.part(0, with_surface ? 0.9 : 1));
    report.gaps = gaps_of(measured.frames, std::move(measured.vertex_worst_mm), report.clips);
    FrameFigures all;
    for (const FrameFigures& frame : measured.frames) all.add(frame);
    report.low = all.low;
    report.high = all.high;
    if (!with_surface) return report;

    report.surface = {all.facet.degrees(), all.shading.degrees(),
                      rest_stretch(problem, frames, model, pairing.meshes, machine.backend.passes())};
    if (std::ranges::any_of(pairing.meshes, [&](uint32_t mesh) { return model.meshes[mesh].normals.empty(); }))
        report.surface.shading_deg.reset();
    return report;
}

} // namespace bw
