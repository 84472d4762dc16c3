// Blends the end of a clip into its beginning, so that it repeats without a jump.
#pragma once

#include <algorithm>
#include <array>

#include "model/model.hpp"

namespace bw {

/// With fewer, the first step and the last would leave no keyframe between them to blend.
constexpr size_t least_loop_keyframes = 4;

/// If a clip's motion ends up to this many steps before the loop does, it is extrapolated. Otherwise it holds its last
/// pose.
constexpr double most_extrapolated_steps = 1.5;

/// The default length of a loop's blend. A longer one is gentler, but departs from the source on more frames.
inline double usual_blend_seconds(double clip_seconds) { return std::min(0.5, clip_seconds / 2); }

/// When a loop closes its seam. A seam has a *jump*, from the clip's last position to its first, and a *kink*, from its
/// last velocity to its first. Some of each is added to the motion, along the curves that accelerate it least.
struct LoopBlend {
    double start, end; ///< seconds
    /// Above zero, the jump is spread over the whole clip, so that its ends meet half way. The kink is then rounded off
    /// over this long on either side of the seam.
    double rounding = 0;

    [[nodiscard]] double share_of_jump(double seconds) const;
    [[nodiscard]] double share_of_kink(double seconds) const;

    /// How much of a kink to close. Velocities at a clip's ends can only be estimated, so even a perfect loop seems to
    /// have one, which a long blend would magnify. It is a part of `usual`: how much the velocity changes in one step.
    [[nodiscard]] double real_part(double kink, double usual) const;
};

/// What three samples are multiplied by, for the parabola through them at one moment.
struct ParabolaWeights {
    ParabolaWeights(const std::array<double, 3>& times, double at);

    std::array<double, 3> value{}, velocity{};
    std::array<double, 3> velocity_change{}; ///< in one step
};

struct LoopTiming {
    float end;
    double blend_seconds;
    double source_fps;
    double keyframe_fps;         ///< the rate that the channels were resampled at; 0 if they were not
    double rounding_seconds = 0; ///< as in a `LoopBlend`; it takes the place of `blend_seconds`
    bool has_kink = true;        ///< not if the keyframes were solved for a source that has none

    /// For samples at these times, the last of which is the end. The first two stay, and the last two may move.
    [[nodiscard]] LoopBlend blend_for(std::span<const float> times) const;
};

/// Changes a clip's linear channels so that each ends on its first keyframe, arriving as fast as it sets out.
void close_loop(std::span<Channel* const> channels, const LoopTiming& timing);

} // namespace bw
