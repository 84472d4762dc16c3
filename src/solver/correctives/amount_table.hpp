// The design matrix of a point's regression: the amounts of its shape keys in each pose, and the poses' weights.
#pragma once

#include "core/threads.hpp"
#include "cpu/corrective_kernels.hpp"
#include "solver/correctives/training_set.hpp"

namespace bw {

/// The weights of the poses, beside those of `weight_of_frames`.
constexpr float mixed_pose_weight = 0.15F, single_joint_weight = 0.3F;

/// The weight of each of that many frames.
float weight_of_frames(size_t frames);

/// For each of these poses, the angles of each of the training set's joints.
std::vector<std::vector<SwingTwist>> joint_angles_in(const TrainingSet& training, std::span<const uint32_t> poses,
                                                     Threads& threads);

struct AmountTable {
    std::vector<ShapeKeyDriver> drivers; ///< of its columns
    std::vector<float> weights{};
    std::vector<uint32_t> starts{0}; ///< each pose's range in `amounts`, which lists the shape keys that are on
    std::vector<cpu::ShapeKeyAmount> amounts{};

    void add_pose(std::span<const SwingTwist> joint_angles, float weight);
    void add_single_joint_pose(const ShapeKeyAngle& bend);

    [[nodiscard]] std::span<const cpu::ShapeKeyAmount> operator[](size_t pose) const {
        return std::span(amounts).subspan(starts[pose], starts[pose + 1] - starts[pose]);
    }

    /// The inverse of the normal equations' matrix, with the ridge, for a point whose matrices are all rotations.
    [[nodiscard]] std::vector<double> inverse(float ridge) const;
};

} // namespace bw
