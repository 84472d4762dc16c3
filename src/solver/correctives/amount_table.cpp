#include "solver/correctives/amount_table.hpp"

#include <Eigen/Cholesky>

namespace bw {

float weight_of_frames(size_t frames) {
    // More frames than this divide that total among them, so that long clips do not outweigh the poses that cover what
    // the clips leave out.
    constexpr float most_full_frames = 400;
    return std::min(1.0F, most_full_frames / float(frames));
}

std::vector<std::vector<SwingTwist>> joint_angles_in(const TrainingSet& training, std::span<const uint32_t> poses,
                                                     Threads& threads) {
    std::vector<std::vector<SwingTwist>> angles(poses.size());
    threads.each(poses.size(), 16, [&](size_t i) { angles[i] = training.angles_in(training.pose(poses[i])); });
    return angles;
}

void AmountTable::add_pose(std::span<const SwingTwist> joint_angles, float weight) {
    for (uint32_t i = 0; i < drivers.size(); ++i)
        if (const float amount = drivers[i].amount(joint_angles[drivers[i].joint]); amount > 0)
            amounts.push_back({i, amount});
    starts.push_back(uint32_t(amounts.size()));
    weights.push_back(weight);
}

void AmountTable::add_single_joint_pose(const ShapeKeyAngle& bend) {
    for (uint32_t i = 0; i < drivers.size(); ++i)
        if (const float amount = drivers[i].joint == bend.joint ? drivers[i].amount(bend.alone()) : 0; amount > 0)
            amounts.push_back({i, amount});
    starts.push_back(uint32_t(amounts.size()));
    weights.push_back(single_joint_weight);
}

std::vector<double> AmountTable::inverse(float ridge) const {
    const auto size = Eigen::Index(drivers.size());
    Eigen::MatrixXd gram = Eigen::MatrixXd::Identity(size, size) * ridge;
    for (size_t pose = 0; pose < weights.size(); ++pose)
        for (uint32_t i = starts[pose]; i < starts[pose + 1] && weights[pose] > 0; ++i)
            for (uint32_t j = i; j < starts[pose + 1]; ++j)
                gram(amounts[j].shape_key, amounts[i].shape_key) +=
                    double(weights[pose]) * amounts[i].amount * amounts[j].amount;
    const Eigen::MatrixXd inverted = gram.llt().solve(Eigen::MatrixXd::Identity(size, size));
    return {inverted.data(), inverted.data() + inverted.size()};
}

} // namespace bw
