// The passes that give the bind mesh its normals.
#include "core/faces.hpp"
#include "cpu/cpu_passes.hpp"

namespace bw::cpu {

std::vector<Vec3f> CpuPasses::normals(const Lists& faces, std::span<const Vec3f> positions) {
    return unit_normals(faces, positions);
}

std::vector<Vec3f> CpuPasses::rest_normals(Frames& frames, const Lists& faces, const Skin& skin, const Poses& poses,
                                           float scale, const Progress& progress) {
    const float unit_area = scale * scale;
    std::vector<Vec3f> sums(frames.vertices()), normals(frames.vertices());
    frames.for_each_group([&](const FrameGroup& group) {
        for (size_t i = 0; i < group.positions.size(); ++i) {
            progress.check();
            sum_normals(faces, group.positions[i], normals);
            threads_.each(sums.size(), 1024, [&](size_t vertex) {
                for (const auto [bone, weight] : skin[vertex])
                    sums[vertex] +=
                        transposed(poses[bone][group.first + i].linear) * normals[vertex] * (weight * unit_area);
            });
        }
    });
    for (Vec3f& sum : sums) sum = normalized(sum);
    return sums;
}

} // namespace bw::cpu
