#include "solver/loops/loop_search.hpp"

#include <algorithm>

#include "core/subsampling.hpp"
#include "skeleton/loop.hpp"

namespace bw {
namespace {

/// These keep the memory and the time linear in the frames.
constexpr size_t most_sampled_positions = 1 << 19, most_lengths = 2000;

/// A stretch must move at this fraction of the whole clip's mean speed.
constexpr double least_speed_share = 0.5;

/// A longer stretch costs more keyframes, so it must close this much better than a shorter one.
constexpr float clearly_better = 0.97F;

/// Some vertices on every frame.
class SampledPaths {
public:
    explicit SampledPaths(Frames& frames) : frames_(frames.size()) {
        const std::vector<uint32_t> vertices =
            scattered(frames.vertices(), std::clamp<size_t>(most_sampled_positions / frames_, 16, 2048));
        order_ = first_indices(vertices.size());
        frames.for_each_group([&](const FrameGroup& group) {
            for (const Vec3f* positions : group.positions)
                for (const uint32_t vertex : vertices) positions_.push_back(positions[vertex]);
        });
        travelled_.resize(frames_);
        for (size_t frame = 1; frame < frames_; ++frame) {
            travelled_[frame] = travelled_[frame - 1];
            for (const uint32_t i : order_) travelled_[frame] += length(at(frame, i) - at(frame - 1, i));
        }
    }

    [[nodiscard]] double speed(const FrameRange& range) const {
        return (travelled_[range.last] - travelled_[range.first]) / double(range.last - range.first);
    }

    /// The square of the farthest that closing the stretch moves a vertex. It stops counting once that is over
    /// `enough`.
    float squared_cost(const FrameRange& range, float enough) {
        const LoopBlend blend{double(range.first), double(range.last), true};
        const auto of_jump = float(blend.share_of_jump(blend.end)), of_kink = float(blend.share_of_kink(blend.end));
        float worst = 0;
        for (uint32_t& i : order_) {
            const Vec3f jump = (at(range.first, i) - at(range.last, i)) * of_jump,
                        kink = (velocity(range.first, i) - velocity(range.last, i)) * of_kink;
            worst = std::max(worst, squared(jump) + squared(kink) + 2 * std::abs(dot(jump, kink)));
            if (worst < enough) continue;
            std::swap(i, order_[size_t(&i - order_.data()) / 4]); // likely to rule out the next one too
            break;
        }
        return worst;
    }

private:
    [[nodiscard]] const Vec3f& at(size_t frame, size_t i) const { return positions_[frame * order_.size() + i]; }

    [[nodiscard]] Vec3f velocity(size_t frame, size_t i) const {
        const size_t before = frame - size_t(frame > 0), after = std::min(frame + 1, frames_ - 1);
        return (at(after, i) - at(before, i)) * (1 / float(after - before));
    }

    size_t frames_;
    std::vector<Vec3f> positions_;  ///< [frame][vertex]
    std::vector<uint32_t> order_;   ///< in which the vertices are tried
    std::vector<double> travelled_; ///< by them all, up to each frame
};

} // namespace

FrameRange find_loop(Frames frames, size_t least_steps, const Progress& progress) {
    SampledPaths paths(frames);
    FrameRange best{0, frames.size() - 1};
    const double least_speed = least_speed_share * paths.speed(best);
    float least_cost = INFINITY;
    for (size_t steps = least_steps; steps < std::min(frames.size(), least_steps + most_lengths); ++steps) {
        progress.check();
        float to_beat = clearly_better * clearly_better * least_cost;
        for (FrameRange range{0, steps}; range.last < frames.size(); ++range.first, ++range.last) {
            const float cost = paths.speed(range) < least_speed ? INFINITY : paths.squared_cost(range, to_beat);
            if (!(cost < to_beat)) continue;
            best = range;
            least_cost = to_beat = cost;
        }
    }
    return best;
}

} // namespace bw
