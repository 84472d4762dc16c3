#include "solver/decomposition/hold.hpp"

#include "core/statistics.hpp"

namespace bw {
namespace {

constexpr size_t frames_for_pins = 12;

/// Some frames of the surface's points, in the source's own space.
class PointFrames {
public:
    PointFrames(const Motion& motion, const Surface& surface)
        : tolerance_(std::max(2e-6F, 4 * std::sqrt(motion.exact_error)) / motion.space.scale) {
        motion.frames.subset(spread_frames(motion.frames.size(), frames_for_pins))
            .for_each_group([&](const FrameGroup& group) {
                for (const Vec3f* positions : group.positions) {
                    std::vector<Vec3f>& frame = frames_.emplace_back();
                    for (const uint32_t vertex : surface.vertex_of_point) frame.push_back(positions[vertex]);
                }
            });
    }

    [[nodiscard]] size_t points() const { return frames_[0].size(); }
    [[nodiscard]] float distance(uint32_t a, uint32_t b) const { return length(frames_[0][a] - frames_[0][b]); }

    [[nodiscard]] bool is_still(uint32_t point) const {
        return std::ranges::all_of(
            frames_, [&](const auto& frame) { return length(frame[point] - frames_[0][point]) <= tolerance_; });
    }

    /// The most that two points' distance differs from that on the first frame.
    [[nodiscard]] float change_of_distance(uint32_t a, uint32_t b) const {
        float most = 0;
        for (const auto& frame : frames_) most = std::max(most, std::abs(length(frame[a] - frame[b]) - distance(a, b)));
        return most;
    }

    [[nodiscard]] bool keep_distance(uint32_t a, uint32_t b) const { return change_of_distance(a, b) <= tolerance_; }

    /// The squared distances of a point from its mean place.
    [[nodiscard]] float spread(uint32_t point) const {
        Vec3f mean = Vec3f::zero();
        for (const auto& frame : frames_) mean += frame[point] * (1 / float(frames_.size()));
        float sum = 0;
        for (const auto& frame : frames_) sum += squared(frame[point] - mean);
        return sum;
    }

private:
    std::vector<std::vector<Vec3f>> frames_;
    float tolerance_;
};

template <class Test> std::vector<uint32_t> points_where(const PointFrames& frames, const Test& test) {
    std::vector<uint32_t> points = first_indices(frames.points());
    std::erase_if(points, [&](uint32_t point) { return !test(point); });
    return points;
}

/// The points that have two edges whose lengths change least, as those in a row of pins have.
std::vector<uint32_t> likeliest_pins(const PointFrames& frames, const Lists& neighbours) {
    constexpr size_t most = 256;
    std::vector<float> changes;
    for (uint32_t point = 0; point < frames.points(); ++point) {
        float least = INFINITY, second = INFINITY;
        for (const uint32_t other : neighbours[point]) {
            const float change = frames.change_of_distance(point, other);
            second = std::min(second, std::max(least, change));
            least = std::min(least, change);
        }
        changes.push_back(second);
    }
    std::vector<uint32_t> points = ranked(changes.size(), [&](uint32_t point) { return changes[point]; });
    points.resize(std::min(most, points.size()));
    return points;
}

/// The points that keep their distances from three of those. Empty if there are too few.
std::vector<uint32_t> rigid_part(const PointFrames& frames, const Lists& neighbours) {
    constexpr size_t least_points = 6; // a point and those next to it keep their distances in stiff cloth too
    std::vector<uint32_t> part = likeliest_pins(frames, neighbours);
    const auto followers = [&](uint32_t point) {
        return std::ranges::count_if(part, [&](uint32_t other) { return frames.keep_distance(point, other); });
    };
    const auto keep_followers = [&](uint32_t point) {
        std::erase_if(part, [&](uint32_t other) { return !frames.keep_distance(point, other); });
        return point;
    };
    const uint32_t a = keep_followers(std::ranges::max(part, {}, followers));
    const uint32_t b = keep_followers(std::ranges::max(part, {}, [&](uint32_t p) { return frames.distance(a, p); }));
    const uint32_t c =
        std::ranges::max(part, {}, [&](uint32_t p) { return frames.distance(a, p) + frames.distance(b, p); });
    part = points_where(frames, [&](uint32_t p) {
        return frames.keep_distance(a, p) && frames.keep_distance(b, p) && frames.keep_distance(c, p);
    });
    return part.size() >= least_points ? part : std::vector<uint32_t>();
}

std::vector<uint32_t> calmest_part(const PointFrames& frames) {
    constexpr size_t points_for_each_taken = 50, least_points = 3;
    const uint32_t calmest =
        std::ranges::min(first_indices(frames.points()), {}, [&](uint32_t p) { return frames.spread(p); });
    std::vector<float> distances;
    for (uint32_t point = 0; point < frames.points(); ++point) distances.push_back(frames.distance(calmest, point));
    std::vector<uint32_t> nearest = ranked(distances.size(), [&](uint32_t point) { return distances[point]; });
    nearest.resize(std::min(nearest.size(), least_points + nearest.size() / points_for_each_taken));
    return nearest;
}

} // namespace

Hold hold_of(const Pins& pins, size_t points) {
    Hold hold{std::vector<Held>(points), std::vector<uint32_t>(points)};
    for (size_t i = 0; i < pins.points.size(); ++i) {
        hold.held[pins.points[i]] = Held::pinned;
        hold.bones[pins.points[i]] = pins.skin[i][0].bone;
    }
    return hold;
}

FoundPins find_pins(const Motion& motion, const Surface& surface) {
    const PointFrames frames(motion, surface);
    // A vertex that no face uses holds nothing.
    std::vector<uint32_t> points = points_where(frames, [&](uint32_t point) {
        return frames.is_still(point) &&
               std::ranges::any_of(surface.neighbours[point], [&](uint32_t other) { return other != point; });
    });
    if (points.empty()) points = rigid_part(frames, surface.neighbours);
    return {flags_for(points.empty() ? calmest_part(frames) : points, surface.size()), !points.empty()};
}

} // namespace bw
