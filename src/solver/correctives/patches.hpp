// Groups the points by the joints that can move them, so that each group is one small regression.
#pragma once

#include "geometry/reference.hpp"
#include "solver/correctives/training_set.hpp"

namespace bw {

/// Points that the same joints may move, and their gaps in the poses that bend one of those.
struct Patch {
    std::vector<uint32_t> joints; ///< rising
    std::vector<uint32_t> points;
    std::vector<uint32_t> shape_keys; ///< the training set's on those joints, rising
    size_t poses;                     ///< the shared ones, and then any single-joint poses of those shape keys
    cpu::Floats gaps;                 ///< [block of points][pose][3][lane]

    [[nodiscard]] size_t blocks(size_t lanes) const { return (points.size() + lanes - 1) / lanes; }
    [[nodiscard]] size_t gap_count(size_t lanes) const { return 3 * blocks(lanes) * poses * lanes; }
};

/// Without their gaps. `reach` has each point's joints. Points with none, or with a strength of zero, are in no patch.
std::vector<Patch> make_patches(const WeldedMesh& body, const TrainingSet& training, const Lists& reach,
                                std::span<const float> strengths, size_t lanes);

/// Keeps the gaps of the pose that stands at `place` among the patch's. Poses may come in parallel.
void keep_gaps(Patch& patch, size_t place, std::span<const Vec3f> gaps, size_t lanes);

} // namespace bw
