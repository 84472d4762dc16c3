#include "model/bind_pose.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "model/transform.hpp"

namespace bw {

ModelPose bind_pose(const Model& character) {
    constexpr double rounding = 1e-4; // of a matrix stored as floats, relative to its size
    ModelPose pose = pose_at(character, nullptr, 0);
    for (std::vector<double>& amounts : pose.amounts) std::ranges::fill(amounts, 0);

    std::vector<uint8_t> placed(character.nodes.size());
    for (const uint32_t index : skinned_meshes(character)) {
        const Mesh& mesh = character.meshes[index];
        const std::vector<uint8_t> used = used_nodes(character, std::array{index});
        std::optional<Affine<double>> mesh_to_world; // the topmost bone stays where it is
        for (const uint32_t node : character.parents_first) {
            if (used[node] == 0) continue;
            const auto joint = size_t(std::ranges::find(mesh.joints, node) - mesh.joints.begin());
            const Affine<double> inverse_bind = as<double>(mesh.inverse_binds[joint]);
            if (!mesh_to_world) mesh_to_world = pose.world[node] * inverse_bind;
            const int32_t parent = character.nodes[node].parent;
            if (std::exchange(placed[node], 1) != 0 || parent < 0) continue;

            const Affine<double> bound = inverse(pose.world[size_t(parent)]) * *mesh_to_world * inverse(inverse_bind);
            const Affine<double> rest = to_matrix(pose.local[node]), change = bound + rest * -1.0;
            if (!std::isfinite(dot(change, change)) || dot(change, change) < rounding * rounding * dot(rest, rest))
                continue;
            pose.local[node] = nearest_trs(bound);
            update_world(character, pose);
        }
    }
    return pose;
}

} // namespace bw
