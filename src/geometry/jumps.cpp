#include "geometry/jumps.hpp"

#include <algorithm>

namespace bw {
namespace {

/// How far each step of one clip departs from both the step before it and the one after, for the vertex where that is
/// most. A steady speed gives nothing, however high, and nor does a sudden start or stop.
class StepDepartures {
public:
    explicit StepDepartures(size_t vertices) : last_(vertices), step_(vertices), change_(vertices) {}

    void add(const Vec3f* positions) {
        float most = 0;
        for (size_t v = 0; v < last_.size(); ++v) {
            const Vec3f step = positions[v] - last_[v];
            const float change = squared(step - step_[v]);
            most = std::max(most, std::min({change, change_[v], squared(step_[v])}));
            change_[v] = frames_ < 2 ? INFINITY : change;
            step_[v] = step;
            last_[v] = positions[v];
        }
        if (++frames_ > 2) departures_.push_back(std::sqrt(most));
    }

    /// One for each step. It begins the next clip.
    std::vector<float> take() {
        float most = 0;
        for (size_t v = 0; v < last_.size(); ++v) most = std::max(most, std::min(change_[v], squared(step_[v])));
        if (std::exchange(frames_, 0) > 2) departures_.push_back(std::sqrt(most));
        return std::exchange(departures_, {});
    }

private:
    std::vector<Vec3f> last_, step_; ///< the latest positions, and the step to them
    std::vector<float> change_;      ///< of that step from the one before, squared
    std::vector<float> departures_;
    size_t frames_ = 0;
};

std::vector<uint32_t> jumps_among(std::span<const float> departures, float size) {
    constexpr size_t around = 4;      // steps on either side
    constexpr float standing_out = 5; // times their upper quartile: animation on twos departs at every other step
    constexpr float least = 0.02F, certain = 2; // times the mesh's size
    std::vector<uint32_t> jumps;
    for (size_t step = 0; step < departures.size(); ++step) {
        if (departures[step] <= least * size) continue;
        std::vector<float> others{0};
        for (size_t i = step - std::min(step, around); i < std::min(departures.size(), step + around + 1); ++i)
            if (i != step) others.push_back(departures[i]);
        std::ranges::sort(others);
        if (departures[step] > std::min(certain * size, standing_out * others[others.size() * 3 / 4]))
            jumps.push_back(uint32_t(step));
    }
    return jumps;
}

} // namespace

std::vector<std::vector<uint32_t>> find_jumps(const Problem& problem, Frames& frames, float size) {
    std::vector<std::vector<uint32_t>> jumps;
    StepDepartures departures(problem.vertices);
    size_t in_clip = 0;
    frames.for_each_group([&](const FrameGroup& group) {
        for (const Vec3f* positions : group.positions) {
            departures.add(positions);
            if (++in_clip < problem.clips[jumps.size()].frames.size()) continue;
            jumps.push_back(jumps_among(departures.take(), size));
            in_clip = 0;
        }
    });
    return jumps;
}

bool anything_moves(Frames& frames, float tolerance) {
    std::vector<Vec3f> first;
    const auto same = [&](const Vec3f& a, const Vec3f& b) { return squared(a - b) <= tolerance * tolerance; };
    bool moves = false;
    frames.for_each_group([&](const FrameGroup& group) {
        if (group.first == 0) first.assign(group.positions[0], group.positions[0] + frames.vertices());
        for (const Vec3f* positions : group.positions)
            moves = moves || !std::equal(first.begin(), first.end(), positions, same);
    });
    return moves;
}

} // namespace bw
