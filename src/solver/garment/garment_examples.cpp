#include "solver/garment/garment_examples.hpp"

#include "core/subsampling.hpp"

namespace bw {
namespace {

constexpr size_t sample_vertices = 256;

/// Every Nth frame of each clip, counted over all clips. Adds their times to `clips`.
std::vector<uint32_t> choose_examples(const GarmentTask& task, std::vector<ExampleClip>& clips) {
    const size_t most = most_examples(task.bones);
    const size_t stride = (task.frames.size() + most - 1) / most;
    std::vector<uint32_t> chosen;
    size_t first = 0;
    for (const SourceClip& source : task.problem.clips) {
        ExampleClip& clip = clips.emplace_back(ExampleClip{task.pairing.clips[clips.size()], {}, {}});
        for (size_t frame = 0; frame < source.frames.size(); frame += stride) {
            chosen.push_back(uint32_t(first + frame));
            clip.times.push_back(double(frame) / source.fps);
        }
        first += source.frames.size();
    }
    return chosen;
}

std::vector<Vec3f> positions_of(std::span<const uint32_t> vertices, const Vec3f* positions) {
    std::vector<Vec3f> taken;
    taken.reserve(vertices.size());
    for (const uint32_t vertex : vertices) taken.push_back(positions[vertex]);
    return taken;
}

} // namespace

std::vector<uint32_t> garment_sample(size_t vertices) { return scattered(vertices, sample_vertices); }

GarmentExamples gather_examples(const GarmentTask& task, const ClothLayout& layout) {
    GarmentExamples examples{pose_at(task.model, nullptr, 0).world, garment_sample(task.problem.vertices), {}};
    const std::vector<uint32_t> chosen = choose_examples(task, examples.clips);
    task.frames.subset(chosen).for_each_group([&](const FrameGroup& group) {
        for (size_t i = 0; i < group.positions.size(); ++i) {
            const Vec3f* positions = group.positions[i];
            const size_t frame = chosen[group.first + i];
            ExampleFrame example{{},
                                 positions_of(layout.particles, positions),
                                 positions_of(layout.probes, positions),
                                 positions_of(examples.sample, positions)};
            const ModelPose pose = paired_pose(task.problem, task.model, task.pairing, frame);
            for (size_t node = 0; node < pose.world.size(); ++node)
                example.motions.push_back(as<float>(pose.world[node] * inverse(examples.rests[node])));
            for (size_t key = 0; key < task.detail_keys.size(); ++key) // its first shapes
                example.amounts.push_back(float(pose.amounts[task.pairing.meshes.front()][key]));
            examples.clips[task.problem.place_of(frame).clip].frames.push_back(std::move(example));
        }
    });
    return examples;
}

} // namespace bw
