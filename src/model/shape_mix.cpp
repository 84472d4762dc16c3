#include "model/shape_mix.hpp"

#include <utility>

#include "core/quaternion.hpp"
#include "core/random.hpp"

namespace bw {

std::vector<Mix> seeded_mixes(size_t shapes, size_t count) {
    constexpr size_t least = 3, most = 8;
    Random random(1);
    std::vector<uint32_t> shuffled = first_indices(shapes);
    std::vector<Mix> mixes(count);
    for (Mix& mix : mixes) {
        const size_t drawn = std::min(shapes, least + random.below(most - least + 1));
        for (size_t i = 0; i < drawn; ++i) {
            std::swap(shuffled[i], shuffled[i + random.below(shapes - i)]);
            mix.push_back({shuffled[i] + 1, random.between(0, 1)});
        }
        std::ranges::sort(mix, {}, &ShapeAmount::shape);
    }
    return mixes;
}

ModelPose mixed_pose(const Model& model, const Clip& clip, double fps, const Mix& mix) {
    const ModelPose neutral = pose_at(model, &clip, 0);
    ModelPose mixed = neutral;
    std::vector<Vec3d> rotations(model.nodes.size());
    for (const auto [shape, amount] : mix) {
        const ModelPose full = pose_at(model, &clip, shape / fps);
        for (size_t node = 0; node < rotations.size(); ++node) {
            const Trs &from = neutral.local[node], &to = full.local[node];
            mixed.local[node].translation += (to.translation - from.translation) * amount;
            mixed.local[node].scale += (to.scale - from.scale) * amount;
            rotations[node] += rotation_vector_between(from.rotation, signed_like(to.rotation, from.rotation)) * amount;
        }
    }
    for (size_t node = 0; node < rotations.size(); ++node)
        mixed.local[node].rotation = rotated(mixed.local[node].rotation, rotations[node]);
    update_world(model, mixed);
    return mixed;
}

} // namespace bw
