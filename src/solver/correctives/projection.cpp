// The offsets that keep a frame's gap within its limit form a convex set, and zero offsets lie in all of these sets. So
// there is always a nearest point of their intersection, in the metric of the regression's normal equations.
//
// It is found by cutting planes (Kelley 1960): the frame that is furthest over its limit gives one linear constraint
// after another, and the dual active set method (Goldfarb and Idnani 1983) adds each to the solution so far.
#include "solver/correctives/projection.hpp"

#include <Eigen/Core>
#include <Eigen/Jacobi>

namespace bw {
namespace {

/// A plane cuts at this fraction of the frame's worst gap. Planes at the limit itself would only reach it in the end.
constexpr double cut_depth = 0.98;

/// Far more than a point needs. If it is still over a limit then, its offsets are scaled down.
constexpr int most_cuts = 1000;

/// The preferred limits may have no solution, or only a poor one. They are given up after this many cuts, or if they
/// raise the error by this factor, or change an offset by this fraction of plain skinning's worst gap.
constexpr int most_preferred_cuts = 100;
constexpr double most_error_factor = 1.1, most_change = 0.25;

/// The least fraction of a constraint that counts as independent of the active ones.
constexpr double least_independence = 1e-10;

enum class Limits { required, preferred };

class Projector {
public:
    Projector(const Projection& projection, Limits limits, std::span<const PointFrame> frames, std::span<Vec3d> offsets)
        : projection_(projection), limits_(limits), frames_(frames), offsets_(offsets) {}

    /// Returns whether every frame is within its limit.
    bool run(int cuts) {
        std::optional<size_t> frame = furthest_over_limit();
        for (; frame && cuts > 0; --cuts) {
            cut_at(*frame);
            frame = furthest_over_limit();
        }
        return !frame;
    }

    /// What makes the limits certain, whatever the cuts reached: each frame allows the scales from zero up to a root of
    /// `|gap - scale * move|^2 = limit^2`.
    void scale_within_limits() {
        double scale = 1;
        for (size_t frame = 0; frame < frames_.size(); ++frame) {
            const Vec3d gap = as<double>(frames_[frame].gap), move = move_on(frame);
            const double limit = limit_on(frame), along = dot(gap, move);
            if (squared(gap - move) <= limit * limit) continue;
            const double room = std::max(0.0, limit * limit - squared(gap));
            const double most = (along + std::sqrt(along * along + squared(move) * room)) / squared(move);
            scale = std::isfinite(most) ? std::min(scale, most) : 0;
        }
        for (Vec3d& offset : offsets_) offset = scale > 0 ? offset * scale : Vec3d::zero();
    }

    [[nodiscard]] double squared_gaps() const {
        double sum = 0;
        for (size_t frame = 0; frame < frames_.size(); ++frame) sum += squared(gap_on(frame));
        return sum;
    }

private:
    /// A constraint on the blended offset of one frame, along one direction.
    struct Cut {
        size_t frame;
        Vec3d normal;
        std::vector<double> response; ///< the inverse times the frame's amounts: how each offset gives way
        double multiplier = 0;
    };

    [[nodiscard]] double limit_on(size_t frame) const {
        const double worst = projection_.worst_gaps[frame], rounding = projection_.rounding;
        if (limits_ == Limits::required || projection_.table[frame].empty()) return worst + rounding;
        return std::max(preferred_limit * worst, rounding);
    }

    /// Where a plane cuts. For the required limits, zero offsets are always inside.
    [[nodiscard]] double aim_on(size_t frame) const {
        const double deep = cut_depth * projection_.worst_gaps[frame], slack = projection_.rounding / 2.0;
        if (limits_ == Limits::preferred) return std::max(deep, slack);
        return std::max(deep, length(as<double>(frames_[frame].gap))) + slack;
    }

    [[nodiscard]] Vec3d move_on(size_t frame) const {
        Vec3d sum = Vec3d::zero();
        for (const auto [shape_key, amount] : projection_.table[frame]) sum += offsets_[shape_key] * double(amount);
        return as<double>(frames_[frame].matrix) * sum;
    }

    [[nodiscard]] Vec3d gap_on(size_t frame) const { return as<double>(frames_[frame].gap) - move_on(frame); }

    [[nodiscard]] std::optional<size_t> furthest_over_limit() const {
        std::optional<size_t> furthest;
        double most = 1;
        for (size_t frame = 0; frame < frames_.size(); ++frame) {
            const double excess = squared(gap_on(frame)) / (limit_on(frame) * limit_on(frame));
            if (!(excess > most)) continue;
            most = excess;
            furthest = frame;
        }
        return furthest;
    }

    void cut_at(size_t frame) {
        const Vec3d gap = gap_on(frame);
        Cut cut{frame, transposed(as<double>(frames_[frame].matrix)) * normalized(gap),
                std::vector<double>(offsets_.size())};
        for (const auto [shape_key, amount] : projection_.table[frame])
            for (size_t i = 0; i < offsets_.size(); ++i)
                cut.response[i] += projection_.inverse[shape_key * offsets_.size() + i] * amount;
        impose(std::move(cut), length(gap) - aim_on(frame));
    }

    /// How far a step along one constraint moves the offsets along the other.
    [[nodiscard]] double coupling(const Cut& a, const Cut& b) const {
        double sum = 0;
        for (const auto [shape_key, amount] : projection_.table[a.frame]) sum += b.response[shape_key] * amount;
        return sum * dot(a.normal, b.normal);
    }

    void step_along(Cut& cut, double step) {
        cut.multiplier += step;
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
    Limits limits_;
    std::span<const PointFrame> frames_;
    std::span<Vec3d> offsets_;
    std::vector<Cut> cuts_;  ///< the active constraints
    Eigen::MatrixXd factor_; ///< its upper triangle is the Cholesky factor of their couplings
};

} // namespace

double project_offsets(const Projection& projection, std::span<const PointFrame> frames, std::span<Vec3d> offsets) {
    Projector required(projection, Limits::required, frames, offsets);
    const double before = required.squared_gaps();
    required.run(most_cuts);
    required.scale_within_limits();
    const double error = required.squared_gaps(), reach = most_change * std::ranges::max(projection.worst_gaps);

    std::vector<Vec3d> further(offsets.begin(), offsets.end());
    Projector preferred(projection, Limits::preferred, frames, further);
    if (preferred.run(most_preferred_cuts) && preferred.squared_gaps() <= most_error_factor * error &&
        std::ranges::equal(further, offsets, [&](const Vec3d& a, const Vec3d& b) { return length(a - b) <= reach; }))
        std::ranges::copy(further, offsets.begin());
    return required.squared_gaps() - before;
}

} // namespace bw
