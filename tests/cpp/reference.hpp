// The backend's steps as their definitions state them: double precision, dense matrices, every subset tried.
#pragma once

#include <vector>

#include <Eigen/Core>

#include "backend/backend.hpp"

namespace reference {

using Pose = Eigen::Matrix<double, 3, 4>;
using PoseTable = std::vector<std::vector<Pose>>; ///< [bone][frame]

struct State {
    std::vector<Eigen::Matrix3Xd> targets; ///< for each frame, a column for each point
    std::vector<Eigen::Matrix3Xd> target_normals;
    Eigen::Matrix3Xd rest; ///< with the offsets
    Eigen::Matrix3Xd offsets;
    Eigen::Matrix3Xd rest_normals;
    Eigen::MatrixXd weights; ///< points x bones
    Eigen::VectorXd importance;
    Eigen::VectorXd weight_cap;
    PoseTable poses;
    std::vector<uint8_t> fixed;
};

inline Eigen::Vector3d to_eigen(const bw::Vec3f& v) { return {v.x, v.y, v.z}; }
Eigen::MatrixXd to_eigen(const bw::Skin& skin, size_t bones);
PoseTable to_eigen(const bw::Poses& poses);

/// By singular value decomposition (Kabsch).
Eigen::Matrix3d nearest_rotation(const Eigen::Matrix3d& m);

/// The least of `w' G w` over all weights that sum to one, of which at most `influences` are positive and none
/// negative.
double least_on_simplex(const Eigen::MatrixXd& gram, int influences);

/// From where the weights put a point to its target.
Eigen::Vector3d gap(const State& state, Eigen::Index point, size_t frame);

/// The squared gaps, summed by importance.
double frame_error(const State& state, size_t frame);

/// Returns the better amounts, frames x keys, and takes what the keys add off the targets.
Eigen::MatrixXd solve_shapes(State& state, const bw::ShapeStep& step);

PoseTable fit_rigid(const State& state, double normal_weight);
PoseTable gauss_newton(const State& state, const bw::PoseStep& step);

/// A point's cost in a weights step is `w' G w`, over all bones.
Eigen::MatrixXd weight_gram(const State& state, Eigen::Index point, std::span<const uint32_t> neighbours,
                            const bw::WeightStep& step);

Eigen::Vector3d best_offset(const State& state, Eigen::Index point, std::span<const uint32_t> neighbours, double pull);

} // namespace reference
