#include "reference.hpp"

#include <bit>

#include <Eigen/Geometry>
#include <Eigen/LU>
#include <Eigen/SVD>

namespace reference {

using Eigen::Index;
using Eigen::Matrix3d;
using Eigen::MatrixXd;
using Eigen::Vector3d;
using Eigen::VectorXd;

namespace {

Matrix3d cross_matrix(const Vector3d& v) {
    return Matrix3d{{0, -v.z(), v.y()}, {v.z(), 0, -v.x()}, {-v.y(), v.x(), 0}};
}

VectorXd solve(const MatrixXd& matrix, const VectorXd& rhs) { return matrix.fullPivLu().solve(rhs); }

Pose blend(const State& state, Index point, size_t frame) {
    Pose sum = Pose::Zero();
    for (size_t bone = 0; bone < state.poses.size(); ++bone)
        sum += state.weights(point, Index(bone)) * state.poses[bone][frame];
    return sum;
}

Vector3d apply(const Pose& pose, const Vector3d& point) { return pose.leftCols<3>() * point + pose.col(3); }

VectorXd masses(const State& state, const VectorXd& weights) {
    return state.importance.cwiseProduct(state.weight_cap).cwiseProduct(weights);
}

Vector3d centre_of(const Eigen::Matrix3Xd& points, const VectorXd& mass) { return points * mass / mass.sum(); }

/// The Gauss-Newton step: each bone's rotation vector about its centre, in its own axes, and then its translation.
VectorXd bone_deltas(const State& state, const std::vector<Vector3d>& centres, size_t frame, const bw::PoseStep& step) {
    const auto bones = Index(centres.size());
    const double normal_length = std::sqrt(step.normal_weight);
    MatrixXd hessian = MatrixXd::Zero(6 * bones, 6 * bones);
    VectorXd gradient = VectorXd::Zero(6 * bones);
    for (Index point = 0; point < state.rest.cols(); ++point) {
        MatrixXd jacobian = MatrixXd::Zero(6, 6 * bones); // three rows for the position, three for the normal
        for (Index b = 0; b < bones; ++b) {
            if (state.fixed[size_t(b)] != 0) continue;
            const Matrix3d rotation = state.weights(point, b) * state.poses[size_t(b)][frame].leftCols<3>();
            jacobian.block<3, 3>(0, 6 * b) = -rotation * cross_matrix(state.rest.col(point) - centres[size_t(b)]);
            jacobian.block<3, 3>(0, 6 * b + 3) = state.weights(point, b) * Matrix3d::Identity();
            jacobian.block<3, 3>(3, 6 * b) = -normal_length * rotation * cross_matrix(state.rest_normals.col(point));
        }
        VectorXd residual(6);
        residual << gap(state, point, frame),
            normal_length * (state.target_normals[frame].col(point) -
                             blend(state, point, frame).leftCols<3>() * state.rest_normals.col(point));
        const double counted =
            std::min(state.weight_cap[point], 1 + step.tail_weight * std::pow(residual.head<3>().norm(), 4));
        hessian += state.importance[point] * state.weight_cap[point] * jacobian.transpose() * jacobian;
        gradient += state.importance[point] * counted * jacobian.transpose() * residual;
    }
    for (Index b = 0; b < bones; ++b) hessian.block<6, 6>(6 * b, 6 * b) *= 1 + step.damping;
    return solve(hessian, gradient);
}

} // namespace

MatrixXd to_eigen(const bw::Skin& skin, size_t bones) {
    MatrixXd weights = MatrixXd::Zero(Index(skin.size()), Index(bones));
    for (size_t point = 0; point < skin.size(); ++point)
        for (const auto [bone, weight] : skin[point]) weights(Index(point), bone) += weight;
    return weights;
}

PoseTable to_eigen(const bw::Poses& poses) {
    PoseTable table(poses.bones());
    for (size_t bone = 0; bone < poses.bones(); ++bone)
        for (const bw::Affine<float>& pose : poses[bone])
            table[bone].push_back(Eigen::Matrix<float, 3, 4>::Map(&pose.linear.x.x).cast<double>());
    return table;
}

Matrix3d nearest_rotation(const Matrix3d& m) {
    const Eigen::JacobiSVD<Matrix3d> svd(m, Eigen::ComputeFullU | Eigen::ComputeFullV);
    const Vector3d unmirror(1, 1, (svd.matrixU() * svd.matrixV().transpose()).determinant());
    return svd.matrixU() * unmirror.asDiagonal() * svd.matrixV().transpose();
}

double least_on_simplex(const MatrixXd& gram, int influences) {
    double least = INFINITY;
    for (unsigned subset = 1; subset < 1U << gram.rows(); ++subset) {
        if (std::popcount(subset) > influences) continue;
        std::vector<Index> chosen;
        for (Index i = 0; i < gram.rows(); ++i)
            if ((subset >> i & 1U) != 0) chosen.push_back(i);
        const MatrixXd part = gram(chosen, chosen);
        VectorXd weights = solve(part, VectorXd::Ones(part.rows()));
        weights /= weights.sum();
        if (weights.minCoeff() >= 0) least = std::min(least, weights.dot(part * weights));
    }
    return least;
}

Vector3d gap(const State& state, Index point, size_t frame) {
    return state.targets[frame].col(point) - apply(blend(state, point, frame), state.rest.col(point));
}

double frame_error(const State& state, size_t frame) {
    double error = 0;
    for (Index point = 0; point < state.rest.cols(); ++point)
        error += state.importance[point] * gap(state, point, frame).squaredNorm();
    return error;
}

MatrixXd solve_shapes(State& state, const bw::ShapeStep& step) {
    const auto frames = Index(state.targets.size());
    const MatrixXd amounts =
        Eigen::MatrixXf::Map(step.amounts.values.data(), frames, Index(step.amounts.keys)).cast<double>();
    MatrixXd better = MatrixXd::Zero(frames, amounts.cols());
    for (Index point = 0; point < state.rest.cols(); ++point) {
        const auto linear = [&](Index frame) { return Matrix3d(blend(state, point, size_t(frame)).leftCols<3>()); };
        MatrixXd missed(6, frames); // three rows for the position, three for the normal
        for (Index frame = 0; frame < frames; ++frame) {
            const Matrix3d back = linear(frame).inverse();
            missed.col(frame) << back * gap(state, point, size_t(frame)),
                (back * state.target_normals[size_t(frame)].col(point)).normalized() - state.rest_normals.col(point);
        }
        missed.bottomRows<3>() *= std::sqrt(step.normal_weight);
        if (step.moves_normals) missed.bottomRows<3>().colwise() -= Vector3d(missed.bottomRows<3>().rowwise().mean());

        MatrixXd offsets = missed * amounts;
        better += state.importance[point] * missed.transpose() * offsets;
        if (const double gain = offsets.squaredNorm() / double(frames); gain > 0)
            offsets *= std::max(0.0, 1 - std::pow(step.least_gain / gain, 2));
        for (Index frame = 0; frame < frames; ++frame)
            state.targets[size_t(frame)].col(point) -=
                linear(frame) * offsets.topRows<3>() * amounts.row(frame).transpose();
    }
    return better;
}

PoseTable fit_rigid(const State& state, double normal_weight) {
    PoseTable poses = state.poses;
    for (size_t bone = 0; bone < poses.size(); ++bone) {
        const VectorXd mass = masses(state, state.weights.col(Index(bone)));
        const Vector3d centre = centre_of(state.rest, mass);
        for (size_t frame = 0; frame < state.targets.size() && state.fixed[bone] == 0; ++frame) {
            const Matrix3d rotation = nearest_rotation(
                state.targets[frame] * mass.asDiagonal() * (state.rest.colwise() - centre).transpose() +
                normal_weight * state.target_normals[frame] * mass.asDiagonal() * state.rest_normals.transpose());
            poses[bone][frame] << rotation, centre_of(state.targets[frame], mass) - rotation * centre;
        }
    }
    return poses;
}

PoseTable gauss_newton(const State& state, const bw::PoseStep& step) {
    std::vector<Vector3d> centres;
    for (Index bone = 0; bone < state.weights.cols(); ++bone)
        centres.push_back(centre_of(state.rest, masses(state, state.weights.col(bone).cwiseAbs2())));

    PoseTable poses = state.poses;
    for (size_t frame = 0; frame < state.targets.size(); ++frame) {
        const VectorXd deltas = bone_deltas(state, centres, frame, step);
        for (size_t bone = 0; bone < poses.size(); ++bone) {
            const Pose& before = state.poses[bone][frame];
            const Vector3d omega = deltas.segment<3>(Index(6 * bone)),
                           translation = deltas.segment<3>(Index(6 * bone + 3));
            const Matrix3d rotation =
                before.leftCols<3>() * Eigen::Quaterniond(2, omega.x(), omega.y(), omega.z()).normalized().matrix();
            poses[bone][frame] << rotation, apply(before, centres[bone]) + translation - rotation * centres[bone];
        }
    }
    return poses;
}

MatrixXd weight_gram(const State& state, Index point, std::span<const uint32_t> neighbours,
                     const bw::WeightStep& step) {
    const Index bones = state.weights.cols();
    MatrixXd gram = MatrixXd::Zero(bones, bones);
    for (size_t frame = 0; frame < state.targets.size(); ++frame) {
        MatrixXd gaps(3, bones), normal_gaps(3, bones);
        for (Index b = 0; b < bones; ++b) {
            const Pose& pose = state.poses[size_t(b)][frame];
            gaps.col(b) = apply(pose, state.rest.col(point)) - state.targets[frame].col(point);
            normal_gaps.col(b) =
                pose.leftCols<3>() * state.rest_normals.col(point) - state.target_normals[frame].col(point);
        }
        // A parabola with the same gradient at the current gap as the loss with its tail term.
        const Vector3d current = gaps * state.weights.row(point).transpose();
        const double tail = std::min(100.0, step.tail_weight * std::pow(current.norm(), 4)), curvature = 1 + 3 * tail;
        gaps.colwise() -= current * (1 - (1 + tail) / curvature);
        gram += curvature * gaps.transpose() * gaps + step.normal_weight * normal_gaps.transpose() * normal_gaps;
    }
    VectorXd mean = VectorXd::Zero(bones);
    for (const uint32_t neighbour : neighbours)
        mean += state.weights.row(neighbour).transpose() / double(neighbours.size());
    const MatrixXd from_mean = MatrixXd::Identity(bones, bones).colwise() - mean;
    return gram / double(state.targets.size()) + step.smoothness * from_mean.transpose() * from_mean;
}

Vector3d best_offset(const State& state, Index point, std::span<const uint32_t> neighbours, double pull) {
    Vector3d mean = Vector3d::Zero();
    for (const uint32_t neighbour : neighbours) mean += state.offsets.col(neighbour) / double(neighbours.size());
    Matrix3d system = pull * Matrix3d::Identity();
    Vector3d rhs = pull * (mean - state.offsets.col(point));
    for (size_t frame = 0; frame < state.targets.size(); ++frame) {
        const Matrix3d linear = blend(state, point, frame).leftCols<3>();
        system += linear.transpose() * linear / double(state.targets.size());
        rhs += linear.transpose() * gap(state, point, frame) / double(state.targets.size());
    }
    return state.offsets.col(point) + system.inverse() * rhs;
}

} // namespace reference
