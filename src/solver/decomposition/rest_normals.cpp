#include "solver/decomposition/rest_normals.hpp"

#include "core/faces.hpp"

namespace bw {

std::vector<Vec3f> solve_rest_normals(const Motion& motion, const Lists& faces, const Decomposition& solved,
                                      Threads& threads, const Progress& progress) {
    const float unit_area = motion.space.scale * motion.space.scale;
    std::vector<Vec3f> sums(motion.rest.size()), normals(motion.rest.size());
    Frames frames = motion.frames;
    frames.for_each_group([&](const FrameGroup& group) {
        for (size_t i = 0; i < group.positions.size(); ++i) {
            progress.check();
            sum_normals(faces, group.positions[i], normals);
            threads.each(sums.size(), 1024, [&](size_t vertex) {
                for (const auto [bone, weight] : solved.skin[vertex])
                    sums[vertex] +=
                        transposed(solved.poses[bone][group.first + i].linear) * normals[vertex] * (weight * unit_area);
            });
        }
    });
    for (Vec3f& sum : sums) sum = normalized(sum);
    return sums;
}

} // namespace bw
