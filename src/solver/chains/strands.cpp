#include "solver/chains/strands.hpp"

#include <optional>
#include <queue>

#include "core/statistics.hpp"
#include "core/subsampling.hpp"
#include "geometry/shells.hpp"

namespace bw {
namespace {

/// An edge runs along a strand if the depth changes by more than this fraction of its length.
constexpr float least_slope = 0.5F;

/// A point with more, as in the middle of a fan, passes none of them on.
constexpr size_t most_neighbours = 24;

/// A place between two points.
struct Crossing {
    uint32_t first, second;
    float share; ///< of the second
};

/// The neighbours and theirs. Among irregular points, a point's own edges often have none that runs along its strand.
Lists two_rings(const Lists& neighbours) {
    Lists rings = Lists::collect(neighbours.size(), [&](const auto& add) {
        for (uint32_t point = 0; point < neighbours.size(); ++point) {
            for (const uint32_t next : neighbours[point]) {
                add(point, next);
                if (neighbours[next].size() > most_neighbours) continue;
                for (const uint32_t beyond : neighbours[next])
                    if (beyond != point) add(point, beyond);
            }
        }
    });
    rings.drop_repeats(neighbours.size());
    return rings;
}

class StrandTracer {
public:
    StrandTracer(std::vector<StrandPoint> points, const Lists& neighbours)
        : neighbours_(two_rings(neighbours)), points_(std::move(points)), above_(first_indices(points_.size())) {}

    std::vector<StrandPoint> trace() {
        for (uint32_t i = 0; i < points_.size(); ++i)
            if (points_[i].is_held()) queue_.emplace(0, i);
        spread_depth();
        hang_loose_pieces();
        for (const uint32_t i : order_) find_root(i);
        for (size_t left = order_.size(); left > 0; --left) find_tip(order_[left - 1]);
        return std::move(points_);
    }

private:
    [[nodiscard]] float distance(uint32_t a, uint32_t b) const {
        return std::max(length(points_[a].position - points_[b].position), 1e-6F);
    }

    void reach(uint32_t point, uint32_t from) {
        const float depth = points_[from].depth + distance(from, point);
        if (!(depth < points_[point].depth)) return;
        points_[point].depth = depth;
        points_[point].bone = points_[from].bone;
        above_[point] = from;
        queue_.emplace(depth, point);
    }

    /// Dijkstra's algorithm.
    void spread_depth() {
        while (!queue_.empty()) {
            const auto [depth, point] = queue_.top();
            queue_.pop();
            if (depth > points_[point].depth) continue;
            order_.push_back(point);
            for (const uint32_t other : neighbours_[point]) reach(other, point);
        }
    }

    void hang_loose_pieces() {
        constexpr size_t most_tried = 1024;
        std::vector<uint32_t> hanging = scattered(order_.size(), most_tried);
        for (uint32_t& point : hanging) point = order_[point];
        const Shells shells = find_shells(neighbours_);
        const Lists pieces = Lists::by_label(shells.of_point, shells.count);
        for (size_t piece = 0; piece < pieces.size(); ++piece) {
            if (std::isfinite(points_[pieces[piece][0]].depth)) continue;
            // The gap counts for more than the depth, so that a card of hair hangs from its root and not from its
            // middle.
            const auto cost = [&](uint32_t point, uint32_t from) {
                return 4 * distance(point, from) + points_[from].depth;
            };
            const auto best_from = [&](uint32_t point) {
                return std::ranges::min(hanging, {}, [&](uint32_t from) { return cost(point, from); });
            };
            const uint32_t top =
                std::ranges::min(pieces[piece], {}, [&](uint32_t point) { return cost(point, best_from(point)); });
            reach(top, best_from(top));
            spread_depth();
        }
    }

    /// The direction in which the depth grows fastest, by least squares over a point's edges.
    [[nodiscard]] Vec3f gradient_at(uint32_t point) const {
        Mat3<float> gram = Mat3<float>::diagonal(0.1F); // edges on a flat surface say nothing across it
        Vec3f sum = Vec3f::zero();
        for (const uint32_t other : neighbours_[point]) {
            const Vec3f edge = normalized(points_[other].position - points_[point].position);
            gram = gram + outer(edge, edge);
            sum += edge * ((points_[other].depth - points_[point].depth) / distance(point, other));
        }
        return normalized(inverse(gram) * sum);
    }

    /// Where a point's strand goes next: downwards if `sign` is one, and upwards if it is minus one. Empty at its end.
    [[nodiscard]] std::optional<Crossing> crossing_from(uint32_t point, float sign) const {
        const Vec3f gradient = gradient_at(point);
        const auto aside = [&](uint32_t other) {
            const Vec3f edge = points_[other].position - points_[point].position;
            return edge - gradient * dot(edge, gradient);
        };
        const auto steepest = [&](const Vec3f& not_towards) {
            std::optional<uint32_t> found;
            float best = least_slope;
            for (const uint32_t other : neighbours_[point]) {
                const float slope = sign * (points_[other].depth - points_[point].depth) / distance(point, other);
                if (slope <= best || dot(aside(other), not_towards) > 0) continue;
                found = other;
                best = slope;
            }
            return found;
        };
        const std::optional<uint32_t> first = steepest(Vec3f::zero());
        if (!first) return std::nullopt;
        const uint32_t second = steepest(aside(*first)).value_or(*first);
        return Crossing{*first, second, ratio(length(aside(*first)), length(aside(*first) - aside(second)))};
    }

    void find_root(uint32_t i) {
        const auto [first, second, share] = crossing_from(i, -1).value_or(Crossing{above_[i], above_[i], 0});
        points_[i].root = points_[i].is_held() ? points_[i].position
                                               : points_[first].root * (1 - share) + points_[second].root * share;
    }

    void find_tip(uint32_t i) {
        points_[i].tip = points_[i].position;
        points_[i].length = points_[i].depth;
        const auto [first, second, share] = crossing_from(i, 1).value_or(Crossing{i, i, 0});
        points_[i].tip = points_[first].tip * (1 - share) + points_[second].tip * share;
        points_[i].length = points_[first].length * (1 - share) + points_[second].length * share;
    }

    using Visit = std::pair<float, uint32_t>;

    Lists neighbours_;
    std::vector<StrandPoint> points_;
    std::vector<uint32_t> above_; ///< the point before each on its shortest path
    std::vector<uint32_t> order_; ///< each point after those above it
    std::priority_queue<Visit, std::vector<Visit>, std::greater<>> queue_;
};

} // namespace

std::vector<StrandPoint> trace_strands(std::vector<StrandPoint> points, const Lists& neighbours) {
    return StrandTracer(std::move(points), neighbours).trace();
}

StrandPoint MirrorPlane::image_of(StrandPoint point) const {
    point.position = image_of(point.position);
    point.normal = image_of_direction(point.normal);
    point.root = image_of(point.root);
    point.tip = image_of(point.tip);
    return point;
}

bool is_symmetric(std::span<const StrandPoint> points, const MirrorPlane& plane) {
    constexpr size_t probes = 256;
    constexpr double tolerance = 0.025; // in unit space, beside the spacing of the points
    constexpr float swinging = 0.2F;    // how much a point's own position counts, which a simulation leaves anywhere
    std::vector<float> misses, spacings;
    for (const uint32_t probe : scattered(points.size(), probes)) {
        const StrandPoint image = plane.image_of(points[probe]);
        float miss = INFINITY, spacing = 1;
        for (const StrandPoint& other : points) {
            const float deeper = other.depth - image.depth;
            miss = std::min(miss, squared(other.root - image.root) + deeper * deeper +
                                      squared((other.position - image.position) * swinging));
            if (&other != &points[probe]) spacing = std::min(spacing, squared(other.position - points[probe].position));
        }
        misses.push_back(std::sqrt(miss));
        spacings.push_back(std::sqrt(spacing));
    }
    return percentile(misses, 90) <= tolerance + percentile(spacings, 50) / 2;
}

} // namespace bw
