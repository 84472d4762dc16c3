#include "solver/decomposition/trajectory_features.hpp"

#include <random>

#include <Eigen/QR>

namespace bw {
namespace {

constexpr int curves = 4;
constexpr size_t features_per_tile = 256;

using Curves = Eigen::Matrix<float, Eigen::Dynamic, curves>;

/// Subspace iteration on the probe vertices' trajectories. What they do not span stays random, so that motion which
/// none of them has still shows in the features.
Curves principal_curves(const Motion& motion) {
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
    Curves basis(frames, curves);
    for (float& value : basis.reshaped()) value = float(random() % 2001) - 1000;
    for (int pass = 0; pass < 3; ++pass) {
        const Curves rotated = moves.transpose() * (moves * basis) + 1e-4F * basis;
        basis = rotated.householderQr().householderQ() * Curves::Identity(frames, curves);
    }
    return basis / std::sqrt(float(frames));
}

} // namespace

std::vector<TrajectoryFeatures> trajectory_features(Motion& motion, Threads& threads) {
    using Tile = Eigen::Array<float, Eigen::Dynamic, 1, 0, 3 * features_per_tile>;
    const Curves basis = principal_curves(motion);
    std::vector<TrajectoryFeatures> features(motion.rest.size());

    motion.frames.for_each_group([&](const FrameGroup& group) {
        threads.tiles(features.size(), features_per_tile, [&](size_t begin, size_t end, unsigned) {
            const auto numbers = Eigen::Index(3 * (end - begin));
            std::array<Tile, curves> sums;
            sums.fill(Tile::Zero(numbers));
            std::array<Vec3f, features_per_tile> moves;
            for (size_t i = 0; i < group.positions.size(); ++i) {
                const size_t frame = group.first + i;
                const Vec3f origin = motion.space.origins[frame];
                for (size_t v = begin; v < end; ++v) moves[v - begin] = group.positions[i][v] - origin;
                for (size_t k = 0; k < curves; ++k)
                    sums[k] += Eigen::Map<const Tile>(&moves[0].x, numbers) *
                               (basis(Eigen::Index(frame), Eigen::Index(k)) * motion.space.scale);
            }

            const Eigen::RowVector4f of_rest =
                basis.middleRows(Eigen::Index(group.first), Eigen::Index(group.positions.size())).colwise().sum();
            for (size_t v = begin; v < end; ++v) {
                const Eigen::Map<const Eigen::Array3f> rest(&motion.rest[v].x);
                if (group.first == 0) features[v] << rest, Eigen::Array<float, 13, 1>::Zero();
                for (int k = 0; k < curves; ++k)
                    features[v].segment<3>(3 + 3 * k) +=
                        sums[size_t(k)].segment<3>(Eigen::Index(3 * (v - begin))) - rest * of_rest[k];
            }
        });
    });
    return features;
}

void balance_features(std::vector<TrajectoryFeatures>& features, float exact_error) {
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
    for (TrajectoryFeatures& feature_vector : features) feature_vector *= scale;
}

} // namespace bw
