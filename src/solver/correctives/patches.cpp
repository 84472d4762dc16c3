#include "solver/correctives/patches.hpp"

#include <map>

namespace bw {
namespace {

/// A patch is one task, so a large one is cut up. The pieces stay large enough to be worth their own normal equations.
constexpr size_t most_blocks = 32;

} // namespace

std::vector<Patch> make_patches(const WeldedMesh& body, const TrainingSet& training, const Lists& reach,
                                std::span<const float> strengths, size_t lanes) {
    std::map<std::vector<uint32_t>, std::vector<uint32_t>> points_by_joints;
    for (uint32_t point = 0; point < body.size(); ++point) {
        const bool skipped = !strengths.empty() && strengths[point] == 0;
        if (!skipped && !reach[point].empty() && body.model.meshes[body.mesh_of(body.copies[point][0])].skinned)
            points_by_joints[{reach[point].begin(), reach[point].end()}].push_back(point);
    }

    std::vector<Patch> patches;
    for (const auto& [own_joints, points] : points_by_joints) {
        std::vector<uint32_t> shape_keys;
        for (size_t shape_key = 0; shape_key < training.shape_keys.size(); ++shape_key)
            if (std::ranges::binary_search(own_joints, training.shape_keys[shape_key].joint))
                shape_keys.push_back(uint32_t(shape_key));
        const size_t poses = training.shared.size() + training.with_single_joint_poses(shape_keys).size();
        for (size_t first = 0; first < points.size(); first += most_blocks * lanes) {
            const auto piece = std::span(points).subspan(first, std::min(most_blocks * lanes, points.size() - first));
            patches.push_back({own_joints, {piece.begin(), piece.end()}, shape_keys, poses, {}});
        }
    }
    return patches;
}

void keep_gaps(Patch& patch, size_t place, std::span<const Vec3f> gaps, size_t lanes) {
    for (size_t block = 0; block < patch.blocks(lanes); ++block) {
        float* out = patch.gaps.data() + (block * patch.poses + place) * 3 * lanes;
        for (size_t lane = 0, i = block * lanes; lane < lanes; ++lane, ++i) {
            const Vec3f gap = i < patch.points.size() ? gaps[patch.points[i]] : Vec3f::zero();
            out[lane] = gap.x;
            out[lanes + lane] = gap.y;
            out[2 * lanes + lane] = gap.z;
        }
    }
}

} // namespace bw
