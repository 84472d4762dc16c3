#include "evaluate/shape_mixes.hpp"

#include "evaluate/gaps.hpp"
#include "model/shape_mix.hpp"

namespace bw {
namespace {

constexpr size_t mix_count = 200;

std::vector<Vec3f> mixed_shapes(const Frames& frames, const Mix& mix) {
    std::vector<uint32_t> wanted{0};
    for (const ShapeAmount& part : mix) wanted.push_back(part.shape);
    std::vector<Vec3f> neutral, mixed;
    frames.subset(wanted).for_each_group([&](const FrameGroup& group) {
        for (size_t i = 0; i < group.positions.size(); ++i) {
            const Vec3f* shape = group.positions[i];
            if (group.first + i == 0) {
                mixed = neutral = {shape, shape + frames.vertices()};
                continue;
            }
            const auto amount = float(mix[group.first + i - 1].amount);
            for (size_t v = 0; v < mixed.size(); ++v) mixed[v] += (shape[v] - neutral[v]) * amount;
        }
    });
    return mixed;
}

} // namespace

FaceReport measure_mixes(const Problem& problem, const Frames& frames, const Model& model, const Pairing& pairing,
                         Threads& threads, const Progress& progress) {
    const std::vector<Mix> mixes = seeded_mixes(problem.shapes.size(), mix_count);
    const size_t workers = measure_workers(problem.vertices, threads.count());
    GapAccumulator accumulator(mixes.size(), problem.vertices, workers);
    std::vector<std::vector<Vec3f>> sources(workers);
    for (size_t first = 0; first < mixes.size(); first += workers) {
        progress.report(double(first) / double(mixes.size()));
        const size_t count = std::min(workers, mixes.size() - first);
        for (size_t i = 0; i < count; ++i) sources[i] = mixed_shapes(frames, mixes[first + i]);
        threads.run(count, [&](size_t i, unsigned) {
            const ModelPose pose =
                mixed_pose(model, model.clips[pairing.clips[0]], problem.clips[0].fps, mixes[first + i]);
            Vec3f* gap = sources[i].data();
            for (const uint32_t mesh : pairing.meshes) {
                const PosedMesh posed(model, mesh, pose);
                for (size_t v = 0; v < posed.size(); ++v, ++gap)
                    *gap = as<float>((posed[v].position - as<double>(*gap)) * mm_per_unit);
            }
            accumulator.add(first + i, i, [&](size_t vertex) { return sources[i][vertex]; });
        });
    }

    FaceReport face{problem.shapes, accumulator.sum_up(std::array{ClipInfo{"mixes", 0, mixes.size(), 1}}), {}};
    for (const auto [shape, amount] : mixes[face.mixes.worst_frame])
        face.worst_mix.emplace_back(problem.shapes[shape - 1], amount);
    return face;
}

} // namespace bw
