#include "evaluate/bound_mesh_gaps.hpp"

#include <algorithm>

#include "evaluate/gaps.hpp"

namespace bw {

Gaps measure_bound_mesh(const BoundMesh& bound, const Problem& problem, Frames& frames, const Model& model,
                        const Pairing& pairing, size_t mesh, Threads& threads, const Progress& progress) {
    const size_t between_reports = 4 * size_t(threads.count());
    GapAccumulator accumulator(frames.size(), bound.mesh().positions.size(), threads.count());
    frames.for_each_group([&](const FrameGroup& group) {
        for (size_t begin = 0; begin < group.positions.size(); begin += between_reports) {
            progress.report(double(group.first + begin) / double(frames.size()));
            threads.run(std::min(between_reports, group.positions.size() - begin), [&](size_t i, unsigned worker) {
                const size_t frame = group.first + begin + i;
                const PosedMesh posed(model, mesh, paired_pose(problem, model, pairing, frame));
                accumulator.add(frame, worker, [&](size_t vertex) {
                    const Vec3f carried = bound.position(vertex, group.positions[begin + i]);
                    return as<float>((posed[vertex].position - as<double>(carried)) * mm_per_unit);
                });
            });
        }
    });
    return accumulator.sum_up(clip_infos(problem));
}

} // namespace bw
