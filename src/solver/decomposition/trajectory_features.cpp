#include "solver/decomposition/trajectory_features.hpp"

#include <random>

#include <Eigen/QR>

namespace bw {
namespace {

/// Subspace iteration on the probe vertices' trajectories. What they do not span stays random, so that motion which
/// none of them has still shows in the features.
TimeCurves principal_curves(const Motion& motion) {
    constexpr int curves = TimeCurves::ColsAtCompileTime;
    const auto frames = Eigen::Index(motion.frames.size());
    const auto probes = Eigen::Index(motion.probe_moves.size()) / frames;
    Eigen::MatrixXf moves = Eigen::Map<const Eigen::MatrixXf>(&motion.probe_moves[0].x, 3 * probes, frames);
    for (Eigen::Index frame = 0; frame < frames; ++frame) {
        Eigen::Map<Eigen::Matrix3Xf> offsets(moves.col(frame).data(), 3, probes);
        for (auto offset : offsets.colwise())
            if (offset.norm() > beyond_the_mesh) offset.setZero();
        offsets.colwise() -= offsets.rowwise().mean().eval();
    }
    moves *= ratio(1.0F, moves.norm());

    std::minstd_rand random; // NOLINT(cert-msc51-cpp): the same curves on every run
    TimeCurves basis(frames, curves);
    for (float& value : basis.reshaped()) value = float(random() % 2001) - 1000;
    for (int pass = 0; pass < 3; ++pass) {
        const TimeCurves rotated = moves.transpose() * (moves * basis) + 1e-4F * basis;
        basis = rotated.householderQr().householderQ() * TimeCurves::Identity(frames, curves);
    }
    return basis / std::sqrt(float(frames));
}

} // namespace

std::vector<TrajectoryFeatures> trajectory_features(Motion& motion, Passes& passes) {
    return passes.features(motion.frames, motion.space, motion.rest, principal_curves(motion));
}

void balance_features(std::vector<TrajectoryFeatures>& features, float exact_error, Threads& threads) {
    constexpr size_t enough = 4096;
    const size_t stride = features.size() / enough + 1;
    Eigen::Array<double, 16, 1> sum = decltype(sum)::Zero(), squares = sum;
    double count = 0;
    for (size_t i = 0; i < features.size(); i += stride) {
        if (features[i].abs().maxCoeff() > beyond_the_mesh) continue;
        ++count;
        sum += features[i].cast<double>();
        squares += features[i].cast<double>().square();
    }
    if (count == 0) return;
    const Eigen::Array<double, 16, 1> variance = (squares / count - (sum / count).square()).max(0);
    const double noise = 1e4 * exact_error; // motion this small is not magnified to the mesh's size
    TrajectoryFeatures scale = TrajectoryFeatures::Constant(
        float(std::sqrt((variance.head<3>().sum() + noise) / (variance.tail<13>().sum() + noise))));
    scale.head<3>() = 1;
    threads.each(features.size(), 1 << 14, [&](size_t point) { features[point] *= scale; });
}

} // namespace bw
