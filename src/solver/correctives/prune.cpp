// Shape keys are removed one at a time, each the one that the others can best replace.
//
// When a shape key is removed, its neighbours' ramps widen over it. That is the old fit under one constraint, c's = 0:
// the shape key's offsets s are its neighbours', interpolated. With H the inverse of the normal equations, the squared
// error rises by |c's|^2 / c'Hc, and H and s follow by an update of rank one (Hassibi and Stork 1993), so nothing is
// fitted again.
#include "solver/correctives/prune.hpp"

#include <bit>
#include <utility>

#include <Eigen/Core>

namespace bw {
namespace {

using Eigen::Index;

/// The subsets have about this many points.
constexpr size_t sampled_points = 2000;

/// A shape key is worth its cost if it gains this fraction of what all of them do. A game can afford this many.
constexpr double least_gain = 3e-4;
constexpr size_t most_affordable = 128;

struct Term {
    uint32_t shape_key;
    double coefficient;
};

/// The constraint that removes the shape key at `place` among those that are left.
std::vector<Term> removal_constraint(std::span<const ShapeKeyAngle> shape_keys, std::span<const uint32_t> left,
                                     size_t place) {
    const ShapeKeyAngle& shape_key = shape_keys[left[place]];
    const bool has_inner = place > 0 && shape_key.in_series_with(shape_keys[left[place - 1]]);
    const bool has_outer = place + 1 < left.size() && shape_key.in_series_with(shape_keys[left[place + 1]]);
    const double inner = has_inner ? shape_keys[left[place - 1]].angle : 0;
    const double outer_weight = has_outer ? (shape_key.angle - inner) / (shape_keys[left[place + 1]].angle - inner) : 0;

    std::vector<Term> terms{{left[place], 1}};
    if (has_inner) terms.push_back({left[place - 1], outer_weight - 1});
    if (has_outer) terms.push_back({left[place + 1], -outer_weight});
    return terms;
}

/// One patch's fit, reduced to what the choice needs.
class PatchRegression {
public:
    PatchRegression(PatchFit& fit, size_t sample_every) : shape_keys_(fit.shape_keys) {
        const auto size = Index(shape_keys_.size());
        inverse_ = Eigen::Map<const Eigen::MatrixXd>(std::exchange(fit.inverse, {}).data(), size, size);
        Eigen::MatrixXd offsets(size, 3 * fit.points.size());
        std::vector<Index> sampled;
        for (Index i = 0; i < Index(fit.points.size()) && size > 0; ++i) {
            offsets.middleCols(3 * i, 3) = Eigen::Map<const Eigen::Matrix3Xf>(&fit.offsets[size_t(i * size)].x, 3, size)
                                               .transpose()
                                               .cast<double>();
            if (fit.points[size_t(i)] % sample_every != 0) continue;
            points_.push_back(fit.points[size_t(i)]);
            sampled.insert(sampled.end(), {3 * i, 3 * i + 1, 3 * i + 2});
        }
        products_ = offsets * offsets.transpose();
        offsets_ = offsets(Eigen::all, sampled);
    }

    [[nodiscard]] std::span<const uint32_t> shape_keys() const { return shape_keys_; }

    /// On the sampled points, with the shape keys that are `left`, numbered as they stand there.
    [[nodiscard]] PatchFit fit_of(std::span<const uint32_t> left) const {
        PatchFit fit{points_, {}, {}, {}};
        std::vector<Index> rows;
        for (size_t row = 0; row < shape_keys_.size(); ++row) {
            const auto found = std::ranges::lower_bound(left, shape_keys_[row]);
            if (found == left.end() || *found != shape_keys_[row]) continue;
            fit.shape_keys.push_back(uint32_t(found - left.begin()));
            rows.push_back(Index(row));
        }
        for (Index x = 0; x < offsets_.cols(); x += 3)
            for (const Index row : rows)
                fit.offsets.push_back(as<float>(Vec3d{offsets_(row, x), offsets_(row, x + 1), offsets_(row, x + 2)}));
        return fit;
    }

    [[nodiscard]] double cost(std::span<const Term> terms) const {
        const Index base =
            index_of(terms[0].shape_key) - terms[0].shape_key; // a joint's shape keys are all here, in a row
        double rise = 0, variance = 0;
        for (const Term& a : terms) {
            for (const Term& b : terms) {
                rise += a.coefficient * b.coefficient * products_(base + a.shape_key, base + b.shape_key);
                variance += a.coefficient * b.coefficient * inverse_(base + a.shape_key, base + b.shape_key);
            }
        }
        return ratio(rise, variance);
    }

    void impose(std::span<const Term> terms) {
        Eigen::VectorXd response = Eigen::VectorXd::Zero(inverse_.rows()), pull = response;
        Eigen::RowVectorXd violation = Eigen::RowVectorXd::Zero(offsets_.cols());
        for (const auto [shape_key, coefficient] : terms) {
            response += coefficient * inverse_.col(index_of(shape_key));
            pull += coefficient * products_.col(index_of(shape_key));
            violation += coefficient * offsets_.row(index_of(shape_key));
        }
        double variance = 0, rise = 0;
        for (const auto [shape_key, coefficient] : terms) {
            variance += coefficient * response[index_of(shape_key)];
            rise += coefficient * pull[index_of(shape_key)];
        }
        const Eigen::VectorXd shift = response * ratio(1.0, variance), lead = pull - shift * (rise / 2);
        inverse_.noalias() -= shift * response.transpose();
        products_.noalias() -= shift * lead.transpose();
        products_.noalias() -= lead * shift.transpose();
        offsets_.noalias() -= shift * violation;
    }

private:
    [[nodiscard]] Index index_of(uint32_t shape_key) const {
        return std::ranges::lower_bound(shape_keys_, shape_key) - shape_keys_.begin();
    }

    std::vector<uint32_t> shape_keys_;
    Eigen::MatrixXd inverse_;
    Eigen::MatrixXd products_;     ///< of the shape keys' offsets, summed over the points
    std::vector<uint32_t> points_; ///< the sampled ones
    Eigen::MatrixXd offsets_;      ///< a row for each shape key, and three columns for each of those
};

std::vector<ShapeKeyAngle> chosen_from(std::span<const ShapeKeyAngle> shape_keys, std::span<const uint32_t> chosen) {
    std::vector<ShapeKeyAngle> some(chosen.size());
    std::ranges::transform(chosen, some.begin(), [&](uint32_t shape_key) { return shape_keys[shape_key]; });
    return some;
}

} // namespace

std::vector<ShapeKeyAngle> Ranking::best(std::span<const ShapeKeyAngle> shape_keys, size_t count) const {
    std::vector<uint32_t> chosen(order.begin(), order.begin() + ptrdiff_t(count));
    std::ranges::sort(chosen);
    return chosen_from(shape_keys, chosen);
}

size_t Ranking::worthwhile() const {
    const double price = least_gain * std::accumulate(gains.begin(), gains.end(), 0.0);
    double profit = 0, most = 0;
    size_t best_count = 0;
    for (size_t count = 1; count <= std::min(gains.size(), most_affordable); ++count) {
        profit += gains[count - 1] - price;
        if (profit <= most) continue;
        most = profit;
        best_count = count;
    }
    return best_count > 0 ? best_count : std::min(gains.size(), most_affordable);
}

Ranking rank_shape_keys(std::span<const ShapeKeyAngle> shape_keys, std::span<PatchFit> fits, size_t points,
                        const Progress& progress) {
    const Lists patches_of_key = Lists::collect(shape_keys.size(), [&](const auto& add) {
        for (uint32_t patch = 0; patch < fits.size(); ++patch)
            for (const uint32_t shape_key : fits[patch].shape_keys) add(shape_key, patch);
    });
    Ranking ranking{{}, {}, {}, 1 + points / sampled_points};
    std::vector<PatchRegression> regressions;
    regressions.reserve(fits.size());
    for (PatchFit& fit : fits) regressions.emplace_back(fit, ranking.sample_every);

    std::vector<uint32_t> left = first_indices(shape_keys.size());
    std::vector<std::optional<double>> costs(left.size()); // a removal changes only those that share a patch with it
    const auto cost_at = [&](size_t place) {
        std::optional<double>& cost = costs[left[place]];
        if (cost) return *cost;
        const std::vector<Term> terms = removal_constraint(shape_keys, left, place);
        double sum = 0;
        for (const uint32_t patch : patches_of_key[left[place]]) sum += regressions[patch].cost(terms);
        return *(cost = sum);
    };
    while (!left.empty()) {
        progress.report(1 - double(left.size()) / double(shape_keys.size()));
        if (left.size() == shape_keys.size() || std::has_single_bit(left.size())) {
            Subset& subset = ranking.subsets.emplace_back(Subset{chosen_from(shape_keys, left), {}});
            for (const PatchRegression& regression : regressions) subset.fits.push_back(regression.fit_of(left));
        }
        size_t cheapest = 0;
        for (size_t place = 1; place < left.size(); ++place)
            if (cost_at(place) < cost_at(cheapest)) cheapest = place;
        ranking.order.push_back(left[cheapest]);
        ranking.gains.push_back(cost_at(cheapest));

        const std::vector<Term> terms = removal_constraint(shape_keys, left, cheapest);
        for (const uint32_t patch : patches_of_key[left[cheapest]]) {
            regressions[patch].impose(terms);
            for (const uint32_t shape_key : regressions[patch].shape_keys()) costs[shape_key].reset();
        }
        left.erase(left.begin() + ptrdiff_t(cheapest));
    }
    std::ranges::reverse(ranking.order);
    std::ranges::reverse(ranking.gains);
    return ranking;
}

} // namespace bw
