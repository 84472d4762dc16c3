#include "solver/correctives/validation_poses.hpp"

namespace bw {
namespace {

/// A joint may go this much further than it does in any direction in the clips, up to a limit. Wider poses cost the
/// fit more than they gained in real clips.
constexpr double widening = 1.25, extra_angle = 30 * degree, widest_angle = 100 * degree;

/// The chance that an angle is drawn anew. Otherwise it lies between rest and the frame's.
constexpr double new_angle_chance = 0.7;

constexpr double recombined_noise = 20 * degree;

/// Near 180 degrees, a swing's direction is lost.
constexpr double widest_swing = 150 * degree;

/// Sets one angle to a value in its range. The chance of a value grows with its size.
void draw_large_angle(SwingTwist& angles, const AngleRange& range, Random& random) {
    double total = 0;
    for (size_t axis = 0; axis < angles.size(); ++axis)
        for (const double end : {range.low[axis], range.high[axis]}) total += end * end;
    double square = random.between(0, total);
    for (size_t axis = 0; axis < angles.size(); ++axis) {
        for (const double end : {range.low[axis], range.high[axis]}) {
            if (square >= 0 && square < end * end) angles[axis] = std::copysign(std::sqrt(square), end);
            square -= end * end;
        }
    }
}

void limit_swing(SwingTwist& angles) {
    const double scale = widest_swing / std::max(widest_swing, std::hypot(angles.front(), angles.back()));
    angles.front() *= scale;
    angles.back() *= scale;
}

} // namespace

void bend_in_new_directions(std::span<SwingTwist> angles, std::span<const AngleRange> of_clips,
                            std::span<const AngleRange> of_shape_keys, Random& random) {
    for (size_t joint = 0; joint < angles.size(); ++joint) {
        if (random.below(2) == 0) continue;
        const double extent = std::min(widest_angle, widening * of_clips[joint].widest() + extra_angle);
        for (double& angle : angles[joint])
            angle = random.between(0, 1) < new_angle_chance ? random.between(-extent, extent)
                                                            : angle * random.between(0, 1);
        draw_large_angle(angles[joint], of_shape_keys[joint], random);
        limit_swing(angles[joint]);
    }
}

void recombine(std::span<SwingTwist> angles, std::span<const SwingTwist> other, Random& random) {
    const double rest_chance = random.between(0, 1);
    for (size_t joint = 0; joint < angles.size(); ++joint) {
        if (random.between(0, 1) < rest_chance) angles[joint] = {};
        else if (random.below(2) == 0) angles[joint] = other[joint];
        for (double& angle : angles[joint]) angle += random.between(-recombined_noise, recombined_noise);
        limit_swing(angles[joint]);
    }
}

} // namespace bw
