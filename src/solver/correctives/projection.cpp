// The offsets that keep a frame's gap within its limit form a convex set, and zero offsets lie in all of these sets. So
// there is always a nearest point of their intersection, in the metric of the regression's normal equations.
//
// It is found by cutting planes (Kelley 1960): the pose that is furthest over its limit gives one linear constraint
// after another, and the dual active set method (Goldfarb and Idnani 1983) adds each to the solution so far.
//
// The limits in the validation poses are soft: each has a slack, whose square is added to the cost. Otherwise one pose
// that no clip will ever have could undo the fit.
#include "solver/correctives/projection.hpp"

#include <Eigen/Core>
#include <Eigen/Jacobi>

namespace bw {
namespace {

/// A plane cuts at this fraction of the limit. Planes at the limit itself would only reach it in the end.
constexpr double cut_depth = 0.98;

/// Far more than a point needs. If it is still over a limit then, its offsets are scaled down.
constexpr int most_cuts = 1000;

/// The preferred limits may have no solution, or only a poor one. They are given up after this many cuts, or if they
/// raise the error by this factor, or change an offset by this fraction of plain skinning's worst gap.
constexpr int most_preferred_cuts = 100;
constexpr double most_error_factor = 1.1, most_change = 0.25;

/// In a validation pose, passing a limit as large as plain skinning's worst gap costs as much as the same error on ten
/// frames. Softness grows with the square of the limit, so that the excess counts as a fraction of it.
constexpr double validation_softness = 0.1, soft_cut_depth = 0.95;
constexpr int most_soft_cuts = 300;

/// A large gap may become a clip's worst. If the fit made one larger, it must shrink by a margin, which covers the
/// poses between those that were checked. The first two are fractions of plain skinning's worst gap on the clips.
constexpr double large_gap = 0.6, widest_margin = 0.2, margin_per_harm = 3;

/// The least fraction of a constraint that counts as independent of the active ones.
constexpr double least_independence = 1e-10;

struct Limit {
    double most;
    double aim;          ///< where a plane cuts
    double softness = 0; ///< the slack for each unit of a multiplier; zero if it must be met
};

Vec3d move_in(const Projection& projection, std::span<const PointPose> poses, size_t pose,
              std::span<const Vec3d> offsets) {
    Vec3d sum = Vec3d::zero();
    for (const auto [shape_key, amount] : projection.table[pose]) sum += offsets[shape_key] * double(amount);
    return as<double>(poses[pose].matrix) * sum;
}

class Projector {
public:
    /// `limits` are those of the first poses. The others are free.
    Projector(const Projection& projection, std::span<const PointPose> poses, std::vector<Limit> limits,
              std::span<Vec3d> offsets)
        : projection_(projection), poses_(poses), limits_(std::move(limits)), slacks_(limits_.size()),
          offsets_(offsets) {}

    /// Returns whether every pose is within its limit. Most are far from it, so only those that were over are watched.
    bool run(int cuts) {
        std::vector<size_t> watched;
        while (true) {
            const size_t before = watched.size();
            for (size_t pose = 0; pose < limits_.size(); ++pose)
                if (excess_in(pose) > 1) watched.push_back(pose);
            if (watched.size() == before) return true;
            while (const std::optional<size_t> pose = furthest_over_limit(watched)) {
                if (cuts-- == 0) return false;
                cut_at(*pose);
            }
        }
    }

    /// What makes the frames' limits certain, whatever the cuts reached: the offsets go back towards `safe` ones, which
    /// meet them. Each frame allows the scales from zero up to a root of `|gap - scale * move|^2 = limit^2`.
    void scale_within_limits(std::span<const Vec3d> safe) {
        double scale = 1;
        for (size_t frame = 0; frame < projection_.frames; ++frame) {
            const double limit = limits_[frame].most;
            if (squared(gap_in(frame)) <= limit * limit) continue;
            const Vec3d gap = as<double>(poses_[frame].gap) - move_in(projection_, poses_, frame, safe),
                        move = gap - gap_in(frame);
            const double along = dot(gap, move), room = std::max(0.0, limit * limit - squared(gap));
            const double most = (along + std::sqrt(along * along + squared(move) * room)) / squared(move);
            scale = std::isfinite(most) ? std::min(scale, most) : 0;
        }
        for (size_t i = 0; i < offsets_.size() && scale < 1; ++i)
            offsets_[i] = scale > 0 ? safe[i] + (offsets_[i] - safe[i]) * scale : safe[i];
    }

private:
    /// A constraint on the blended offset of one pose, along one direction.
    struct Cut {
        size_t pose;
        Vec3d normal;
        std::vector<double> response; ///< the inverse times the pose's amounts: how each offset gives way
        double multiplier = 0;
    };

    [[nodiscard]] Vec3d gap_in(size_t pose) const {
        return as<double>(poses_[pose].gap) - move_in(projection_, poses_, pose, offsets_);
    }

    [[nodiscard]] double excess_in(size_t pose) const {
        const double limit = limits_[pose].most + slacks_[pose];
        return squared(gap_in(pose)) / (limit * limit);
    }

    [[nodiscard]] std::optional<size_t> furthest_over_limit(std::span<const size_t> poses) const {
        std::optional<size_t> furthest;
        double most = 1;
        for (const size_t pose : poses) {
            const double excess = excess_in(pose);
            if (!(excess > most)) continue;
            most = excess;
            furthest = pose;
        }
        return furthest;
    }

    void cut_at(size_t pose) {
        const Vec3d gap = gap_in(pose);
        Cut cut{pose, transposed(as<double>(poses_[pose].matrix)) * normalized(gap),
                std::vector<double>(offsets_.size())};
        for (const auto [shape_key, amount] : projection_.table[pose])
            for (size_t i = 0; i < offsets_.size(); ++i)
                cut.response[i] += projection_.inverse[shape_key * offsets_.size() + i] * amount;
        impose(std::move(cut), length(gap) - limits_[pose].aim - slacks_[pose]);
    }

    /// How far a step along one constraint moves the offsets along the other.
    [[nodiscard]] double coupling(const Cut& a, const Cut& b) const {
        double sum = 0;
        for (const auto [shape_key, amount] : projection_.table[a.pose]) sum += b.response[shape_key] * amount;
        return sum * dot(a.normal, b.normal) + (a.pose == b.pose ? limits_[a.pose].softness : 0);
    }

    void step_along(Cut& cut, double step) {
        cut.multiplier += step;
        slacks_[cut.pose] += step * limits_[cut.pose].softness;
        for (size_t i = 0; i < offsets_.size(); ++i) offsets_[i] += cut.normal * (step * cut.response[i]);
    }

    /// Steps towards the new constraint while the active ones hold. One whose multiplier reaches zero is released.
    void impose(Cut cut, double violation) {
        const double own = coupling(cut, cut);
        while (own > 0) {
            const auto active = Eigen::Index(cuts_.size());
            Eigen::VectorXd column(active);
            for (Eigen::Index i = 0; i < active; ++i) column[i] = coupling(cuts_[size_t(i)], cut);
            for (Eigen::Index i = 0; i < active; ++i)
                column[i] = (column[i] - factor_.col(i).head(i).dot(column.head(i))) / factor_(i, i);
            Eigen::VectorXd relief = column;
            for (Eigen::Index i = active; i-- > 0;) {
                relief[i] /= factor_(i, i);
                relief.head(i) -= factor_.col(i).head(i) * relief[i];
            }

            const double slope = std::max(own - column.squaredNorm(), least_independence * own);
            double step = violation / slope;
            std::optional<Eigen::Index> released;
            for (Eigen::Index i = 0; i < active; ++i) {
                if (!(relief[i] > 0) || cuts_[size_t(i)].multiplier >= step * relief[i]) continue;
                step = cuts_[size_t(i)].multiplier / relief[i];
                released = i;
            }
            step_along(cut, step);
            for (Eigen::Index i = 0; i < active; ++i) step_along(cuts_[size_t(i)], -step * relief[i]);
            violation -= step * slope;
            if (!released) return activate(std::move(cut), column, std::sqrt(slope));
            release(*released);
        }
    }

    void activate(Cut cut, const Eigen::VectorXd& column, double diagonal) {
        const Eigen::Index last = column.size();
        if (last == factor_.cols()) factor_.conservativeResizeLike(Eigen::MatrixXd::Zero(2 * last + 8, 2 * last + 8));
        factor_.col(last).head(last) = column;
        factor_(last, last) = diagonal;
        cuts_.push_back(std::move(cut));
    }

    /// Takes its column out of the factor, which Givens rotations make triangular again.
    void release(Eigen::Index index) {
        cuts_.erase(cuts_.begin() + index);
        const auto active = Eigen::Index(cuts_.size());
        for (Eigen::Index i = index; i < active; ++i) factor_.col(i) = factor_.col(i + 1);
        for (Eigen::Index i = index; i < active; ++i) {
            Eigen::JacobiRotation<double> rotation;
            rotation.makeGivens(factor_(i, i), factor_(i + 1, i));
            factor_.middleCols(i, active - i).applyOnTheLeft(i, i + 1, rotation.adjoint());
        }
    }

    const Projection& projection_;
    std::span<const PointPose> poses_;
    std::vector<Limit> limits_;
    std::vector<double> slacks_;
    std::span<Vec3d> offsets_;
    std::vector<Cut> cuts_;  ///< the active constraints
    Eigen::MatrixXd factor_; ///< its upper triangle is the Cholesky factor of their couplings
};

double squared_gaps(const Projection& projection, std::span<const PointPose> poses, std::span<const Vec3d> offsets) {
    double sum = 0;
    for (size_t frame = 0; frame < projection.frames; ++frame)
        sum += squared(as<double>(poses[frame].gap) - move_in(projection, poses, frame, offsets));
    return sum;
}

/// Offsets that leave a gap of `safe` are inside its planes.
Limit limit_around(double most, double safe, double rounding) {
    return {most + rounding, std::max(cut_depth * most, safe) + rounding / 2};
}

void meet_limits_on_frames(const Projection& projection, std::span<const PointPose> poses, std::span<Vec3d> offsets) {
    std::vector<Limit> limits;
    for (const PointPose& frame : poses.first(projection.frames))
        limits.push_back(limit_around(frame.limit, length(as<double>(frame.gap)), projection.rounding));
    Projector projector(projection, poses, std::move(limits), offsets);
    projector.run(most_cuts);
    projector.scale_within_limits(std::vector(offsets.size(), Vec3d::zero()));
}

void try_preferred_limits(const Projection& projection, std::span<const PointPose> poses, std::span<Vec3d> offsets) {
    const double rounding = projection.rounding, reach = most_change * projection.worst_gap;
    std::vector<Limit> limits;
    for (size_t frame = 0; frame < projection.frames; ++frame) {
        const double limit = poses[frame].limit;
        limits.push_back(
            {projection.table[frame].empty() ? limit + rounding : std::max(preferred_fraction * limit, rounding),
             std::max(cut_depth * limit, rounding / 2)});
    }
    std::vector<Vec3d> further(offsets.begin(), offsets.end());
    if (Projector(projection, poses, std::move(limits), further).run(most_preferred_cuts) &&
        squared_gaps(projection, poses, further) <= most_error_factor * squared_gaps(projection, poses, offsets) &&
        std::ranges::equal(further, offsets, [&](const Vec3d& a, const Vec3d& b) { return length(a - b) <= reach; }))
        std::ranges::copy(further, offsets.begin());
}

/// `fitted_gap` is what the fit leaves in that pose.
Limit validation_limit(const PointPose& pose, double fitted_gap, double worst_gap) {
    const double own = length(pose.gap), harm = own > large_gap * worst_gap ? std::max(0.0, fitted_gap - own) : 0;
    const double limit =
        std::max<double>(pose.limit, own - std::min(widest_margin * worst_gap, margin_per_harm * harm));
    const double relative = limit / worst_gap;
    return {limit, soft_cut_depth * limit, validation_softness * relative * relative};
}

/// For the sake of the validation poses, a gap on a frame may grow, but not far.
void hold_back(const Projection& projection, std::span<const PointPose> poses, std::span<Vec3d> offsets) {
    const std::vector<Vec3d> safe(offsets.begin(), offsets.end());
    std::vector<Limit> limits;
    for (size_t pose = 0; pose < poses.size(); ++pose) {
        const double gap = length(as<double>(poses[pose].gap) - move_in(projection, poses, pose, safe));
        const double allowed = std::min<double>(cut_depth * poses[pose].limit, projection.allowed_gap);
        limits.push_back(pose < projection.frames ? limit_around(std::max(gap, allowed), gap, projection.rounding / 8)
                                                  : validation_limit(poses[pose], gap, projection.worst_gap));
    }
    Projector projector(projection, poses, std::move(limits), offsets);
    projector.run(most_soft_cuts);
    projector.scale_within_limits(safe);
}

} // namespace

double project_offsets(const Projection& projection, std::span<const PointPose> poses, std::span<Vec3d> offsets) {
    const double before = squared_gaps(projection, poses, offsets);
    meet_limits_on_frames(projection, poses, offsets);
    try_preferred_limits(projection, poses, offsets);
    const double rise = squared_gaps(projection, poses, offsets) - before;
    if (poses.size() > projection.frames) hold_back(projection, poses, offsets);
    return rise;
}

} // namespace bw
