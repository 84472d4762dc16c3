#include "solver/decomposition/drape.hpp"

#include <Eigen/SparseCholesky>

namespace bw {
namespace {

/// Edges that lie on one line say nothing of a turn about it, so the rotation is drawn this much to a guess.
constexpr float guess_weight = 1e-3F;

Mat3<float> rotation_near(const Mat3<float>& covariance, const Mat3<float>& guess) {
    return to_matrix(nearest_rotation(covariance + guess * (guess_weight * std::sqrt(dot(covariance, covariance)))));
}

/// One step from a rotation towards the nearest to a covariance (Müller et al. 2016).
Mat3<float> turned_towards(const Mat3<float>& rotation, const Mat3<float>& covariance) {
    const Vec3f torque =
        cross(rotation.x, covariance.x) + cross(rotation.y, covariance.y) + cross(rotation.z, covariance.z);
    const float size = larger(std::abs(dot(rotation, covariance)), std::sqrt(dot(covariance, covariance)));
    return small_rotation(torque * ratio(1.3F, size)) * rotation;
}

/// Minimises the edges' squared differences from turned copies of those at ease, plus each region's `inertia` times its
/// squared distance from a goal.
class RigidityStep {
public:
    RigidityStep(const Drape& drape, std::vector<double> inertia, std::span<const Vec3f> shape)
        : drape_(drape), neighbours_(drape.attachment.neighbours), inertia_(std::move(inertia)) {
        constexpr double held_inertia = 1e4;
        std::vector<Eigen::Triplet<double>> entries;
        for (uint32_t region = 0; region < shape.size(); ++region) {
            if (drape.attachment.held[region] != 0) inertia_[region] = held_inertia;
            entries.emplace_back(region, region, inertia_[region]);
            for (const uint32_t other : neighbours_[region]) {
                entries.emplace_back(region, region, 1);
                entries.emplace_back(other, other, 1);
                entries.emplace_back(std::max(region, other), std::min(region, other), -1);
            }
            rotations_.push_back(rotation_near(covariance(shape, region), Mat3<float>::diagonal(1)));
        }
        Eigen::SparseMatrix<double> system(std::ssize(shape), std::ssize(shape));
        system.setFromTriplets(entries.begin(), entries.end());
        solver_.compute(system);
    }

    /// Turns the edges towards `shape`, and replaces that with the solution.
    void solve(std::vector<Vec3f>& shape, std::span<const Vec3f> goals, Threads& threads) {
        threads.each(shape.size(), 512, [&](size_t region) {
            rotations_[region] = turned_towards(rotations_[region], covariance(shape, region));
        });
        Eigen::MatrixX3d sums = Eigen::MatrixX3d::Zero(std::ssize(shape), 3);
        const auto add = [&](uint32_t region, const Vec3d& v) {
            sums.row(region) += Eigen::RowVector3d(v.x, v.y, v.z);
        };
        for (uint32_t region = 0; region < shape.size(); ++region) {
            const Vec3f& goal = drape_.attachment.held[region] != 0 ? drape_.held_at[region] : goals[region];
            add(region, as<double>(goal) * inertia_[region]);
            for (uint32_t i = neighbours_.starts[region]; i < neighbours_.starts[region + 1]; ++i) {
                const Vec3d edge = as<double>(rotations_[region] * drape_.edges[i]);
                add(neighbours_.items[i], edge);
                add(region, edge * -1);
            }
        }
        const Eigen::MatrixX3d solved = solver_.solve(sums);
        for (uint32_t region = 0; region < shape.size(); ++region)
            shape[region] = as<float>(Vec3d{solved(region, 0), solved(region, 1), solved(region, 2)});
    }

private:
    [[nodiscard]] Mat3<float> covariance(std::span<const Vec3f> shape, size_t region) const {
        Mat3<float> sum = Mat3<float>::diagonal(0);
        for (uint32_t i = neighbours_.starts[region]; i < neighbours_.starts[region + 1]; ++i)
            sum = sum + outer(shape[neighbours_.items[i]] - shape[region], drape_.edges[i]);
        return sum;
    }

    const Drape& drape_;
    const Lists& neighbours_;
    std::vector<double> inertia_;
    std::vector<Mat3<float>> rotations_;
    Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> solver_;
};

/// The longest way along the cloth from where it is held.
double hanging_length(const Attachment& attachment) { return larger(1e-3F, std::ranges::max(attachment.distance)); }

/// In proportion to each region's area over the square of the hanging length, so that neither the sample's density nor
/// the garment's size changes the result.
std::vector<double> inertia_of(const Drape& drape, double factor) {
    const Lists& neighbours = drape.attachment.neighbours;
    const double reach = hanging_length(drape.attachment);
    std::vector<double> inertia;
    for (size_t region = 0; region < neighbours.size(); ++region) {
        double sum = 0;
        for (uint32_t i = neighbours.starts[region]; i < neighbours.starts[region + 1]; ++i)
            sum += squared(drape.edges[i]);
        inertia.push_back(1e-6 + factor * sum / (reach * reach));
    }
    return inertia;
}

Capsule part_way(const Obstacle& obstacle, double done) {
    const auto& [from, to] = obstacle;
    return {{from.ends[0] * (1 - done) + to.ends[0] * done, from.ends[1] * (1 - done) + to.ends[1] * done},
            {std::lerp(from.radii[0], to.radii[0], done), std::lerp(from.radii[1], to.radii[1], done)}};
}

/// The height that each region keeps above each obstacle: a little, or what it began with if that is less. A capsule
/// stands out of the skin in places.
std::vector<double> kept_heights(std::span<const Vec3f> shape, std::span<const Obstacle> obstacles) {
    std::vector<double> heights;
    for (const Vec3f& position : shape)
        for (const Obstacle& obstacle : obstacles)
            heights.push_back(
                smaller(0.2 * obstacle.from.mean_radius(), locate(obstacle.from, as<double>(position)).height));
    return heights;
}

Vec3d pushed_out(Vec3d position, std::span<const Capsule> capsules, std::span<const double> heights) {
    for (size_t i = 0; i < capsules.size(); ++i) {
        const CapsulePoint point = locate(capsules[i], position);
        if (point.height < heights[i]) position += normalized(point.offset) * (heights[i] - point.height);
    }
    return position;
}

} // namespace

Mat3<float> rotation_between(std::span<const Vec3f> from, std::span<const Vec3f> to, size_t region,
                             const Lists& neighbours) {
    Mat3<float> covariance = Mat3<float>::diagonal(0);
    for (const uint32_t other : neighbours[region])
        covariance = covariance + outer(to[other] - to[region], from[other] - from[region]);
    return rotation_near(covariance, Mat3<float>::diagonal(1));
}

std::vector<Vec3f> relaxed(const Drape& drape, std::vector<Vec3f> shape, Threads& threads) {
    constexpr int steps = 8;
    constexpr double inertia = 10;
    const std::vector<Vec3f> goals = shape;
    RigidityStep rigidity(drape, inertia_of(drape, inertia), shape);
    for (int step = 0; step < steps; ++step) rigidity.solve(shape, goals, threads);
    return shape;
}

std::vector<Vec3f> settled(const Drape& drape, std::vector<Vec3f> shape, std::span<const Obstacle> obstacles,
                           double floor, double gravity, Threads& threads) {
    // The last steps have no gravity, and take out the stretch that it gave.
    constexpr int moving_steps = 44, falling_steps = 110, steps = 130;
    constexpr double inertia = 20, fall_in_step = 0.003; // of the hanging length, from rest
    const std::vector<double> heights = kept_heights(shape, obstacles);
    RigidityStep rigidity(drape, inertia_of(drape, inertia), shape);
    std::vector<Vec3f> before = shape, goals(shape.size());
    std::vector<Capsule> capsules(obstacles.size());
    const double full_fall = fall_in_step * gravity * hanging_length(drape.attachment);
    for (int step = 0; step < steps; ++step) {
        const double fall = step < falling_steps ? full_fall : 0;
        const float momentum = step < falling_steps ? 0.85F : 0.5F;
        for (size_t i = 0; i < obstacles.size(); ++i)
            capsules[i] = part_way(obstacles[i], std::min(1.0, double(step) / moving_steps));
        threads.each(shape.size(), 256, [&](size_t region) {
            Vec3d goal = as<double>(shape[region] + (shape[region] - before[region]) * momentum);
            if (drape.attachment.hangs[region] != 0) {
                goal -= drape.up * smaller(fall, dot(goal, drape.up) - floor);
                goal = pushed_out(goal, capsules, std::span(heights).subspan(region * capsules.size()));
            }
            goals[region] = as<float>(goal);
        });
        before = shape;
        shape = goals;
        rigidity.solve(shape, goals, threads);
    }
    return shape;
}

} // namespace bw
