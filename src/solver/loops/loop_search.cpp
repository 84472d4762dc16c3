#include "solver/loops/loop_search.hpp"

#include <algorithm>
#include <optional>

#include "core/lists.hpp"
#include "core/statistics.hpp"
#include "core/subsampling.hpp"
#include "skeleton/loop.hpp"

namespace bw {
namespace {

/// These keep the memory and the time linear in the frames.
constexpr size_t most_sampled_positions = 1 << 19, most_lengths = 2000;

/// Means are taken over this many of the sampled vertices.
constexpr size_t vertices_in_a_mean = 128;

/// A stretch must move at this fraction of the clip's usual speed.
constexpr double least_speed_share = 0.5;

/// Closing it may raise its largest mean acceleration by this fraction.
constexpr float most_added_acceleration = 0.08F;

/// A longer stretch costs more keyframes, so it must close this much better than a shorter one.
constexpr float clearly_better = 0.97F;

/// Some vertices on every frame. Time is counted in frames.
class SampledPaths {
public:
    explicit SampledPaths(Frames& frames) : frames_(frames.size()), travelled_(frames_) {
        const std::vector<uint32_t> vertices =
            scattered(frames.vertices(), std::clamp<size_t>(most_sampled_positions / frames_, 16, 2048));
        order_ = first_indices(vertices.size());
        frames.for_each_group([&](const FrameGroup& group) {
            for (const Vec3f* positions : group.positions)
                for (const uint32_t vertex : vertices) positions_.push_back(positions[vertex]);
        });
        for (size_t frame = 1; frame < frames_; ++frame)
            travelled_[frame] =
                travelled_[frame - 1] + mean_length([&](size_t i) { return at(frame, i) - at(frame - 1, i); });
    }

    [[nodiscard]] size_t frames() const { return frames_; }

    [[nodiscard]] double speed(const FoundLoop& loop) const {
        return (travelled_[loop.last] - travelled_[loop.first]) / double(loop.last - loop.first);
    }

    /// On any frame but the first and the last.
    [[nodiscard]] float mean_acceleration(size_t frame) const {
        return mean_length([&](size_t i) { return acceleration(frame, i); });
    }

    [[nodiscard]] float mean_kink(const FoundLoop& loop) const {
        return mean_length([&](size_t i) { return kink(loop, i); });
    }

    /// Whether some frame's mean acceleration is above the limit, once the kink is rounded off over the whole loop.
    [[nodiscard]] bool jolts(const FoundLoop& loop, float limit) const {
        const float per_step = 1 / float(loop.last - loop.first);
        for (size_t frame = loop.first + 1; frame < loop.last; ++frame)
            if (mean_length([&](size_t i) { return acceleration(frame, i) + kink(loop, i) * per_step; }) > limit)
                return true;
        return false;
    }

    /// The square of the farthest that closing the loop moves a vertex. It stops counting once that is over `enough`.
    float squared_cost(const FoundLoop& loop, float enough) {
        const auto of_kink = float(LoopBlend{0, 1, loop.rounding}.share_of_kink(0));
        float worst = 0;
        for (uint32_t& i : order_) {
            const Vec3f half_jump = (at(loop.first, i) - at(loop.last, i)) * 0.5F;
            const Vec3f rounded = of_kink > 0 ? kink(loop, i) * of_kink : Vec3f::zero();
            worst = std::max(worst, squared(half_jump) + squared(rounded) + 2 * std::abs(dot(half_jump, rounded)));
            if (worst < enough) continue;
            std::swap(i, order_[size_t(&i - order_.data()) / 4]); // likely to rule out the next one too
            break;
        }
        return worst;
    }

private:
    [[nodiscard]] const Vec3f& at(size_t frame, size_t i) const { return positions_[frame * order_.size() + i]; }

    [[nodiscard]] Vec3f acceleration(size_t frame, size_t i) const {
        return (at(frame + 1, i) - at(frame, i)) - (at(frame, i) - at(frame - 1, i));
    }

    /// From the velocities of the parabolas through its first three frames and its last three.
    [[nodiscard]] Vec3f kink(const FoundLoop& loop, size_t i) const {
        return (at(loop.first + 1, i) - at(loop.first, i)) - (at(loop.last, i) - at(loop.last - 1, i)) -
               (acceleration(loop.first + 1, i) + acceleration(loop.last - 1, i)) * 0.5F;
    }

    template <class VectorOf> [[nodiscard]] float mean_length(const VectorOf& vector_of) const {
        const size_t count = std::min(order_.size(), vertices_in_a_mean);
        float sum = 0;
        for (size_t i = 0; i < count; ++i) sum += length(vector_of(i));
        return sum / float(count);
    }

    size_t frames_;
    std::vector<Vec3f> positions_;  ///< [frame][vertex]
    std::vector<uint32_t> order_;   ///< in which the vertices are tried
    std::vector<double> travelled_; ///< on average, up to each frame
};

/// The median over the steps in which the mesh moves at all. So neither a fall at the start counts, nor a long rest.
double usual_speed(const SampledPaths& paths) {
    const double still = 0.02 * paths.speed({0, paths.frames() - 1});
    std::vector<float> speeds;
    for (size_t frame = 1; frame < paths.frames(); ++frame)
        if (const double speed = paths.speed({frame - 1, frame}); speed > still) speeds.push_back(float(speed));
    return speeds.empty() ? 0 : percentile(speeds, 50);
}

/// Sets the shortest rounding that adds little to the loop's largest acceleration, which is `peak`. Returns false if
/// even the longest would jolt.
bool choose_rounding(const SampledPaths& paths, float peak, FoundLoop& loop) {
    constexpr double least_rounding = 3;
    const double longest = double(loop.last - loop.first) / 2;
    const double needed = paths.mean_kink(loop) / (2 * double(most_added_acceleration) * peak + 1e-30);
    loop.rounding = std::min(std::max(needed, least_rounding), longest);
    return needed <= longest || !paths.jolts(loop, (1 + most_added_acceleration) * peak);
}

std::optional<FoundLoop> best_stretch(SampledPaths& paths, size_t least_steps, bool may_jolt,
                                      const Progress& progress) {
    const size_t frames = paths.frames();
    const double least_speed = least_speed_share * usual_speed(paths);
    std::vector<float> accelerations(frames), peaks(frames); // the second within the stretch that begins on each frame
    for (size_t frame = 1; frame + 1 < frames; ++frame) accelerations[frame] = paths.mean_acceleration(frame);

    std::optional<FoundLoop> best;
    float least_cost = INFINITY;
    for (size_t steps = 2; steps < std::min(frames, least_steps + most_lengths); ++steps) {
        progress.check();
        float to_beat = clearly_better * clearly_better * least_cost;
        for (size_t first = 0; first + steps < frames; ++first) {
            peaks[first] = std::max(peaks[first], accelerations[first + steps - 1]);
            FoundLoop loop{first, first + steps};
            if (steps < least_steps || paths.speed(loop) < least_speed || paths.squared_cost(loop, to_beat) >= to_beat)
                continue;
            if (!choose_rounding(paths, peaks[first], loop) && !may_jolt) continue;
            if (const float cost = paths.squared_cost(loop, to_beat); cost < to_beat) {
                best = loop;
                least_cost = to_beat = cost;
            }
        }
    }
    return best;
}

} // namespace

FoundLoop find_loop(Frames frames, size_t least_steps, const Progress& progress) {
    SampledPaths paths(frames);
    for (const bool may_jolt : {false, true})
        if (const std::optional<FoundLoop> found = best_stretch(paths, least_steps, may_jolt, progress)) return *found;
    return {0, frames.size() - 1, double(frames.size() - 1) / 2};
}

} // namespace bw
