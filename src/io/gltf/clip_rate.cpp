#include "io/gltf/clip_rate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "io/source.hpp"

namespace bw::io {
namespace {

constexpr double ntsc = 1000.0 / 1001;
constexpr std::array<double, 14> usual_rates{24, 25, 30,  48,  50,        60,        72,
                                             90, 96, 100, 120, 24 * ntsc, 30 * ntsc, 60 * ntsc};

constexpr double time_rounding = 1.1e-3; // some exporters write whole milliseconds
constexpr double float_rounding = 3e-7;  // of a time, as a fraction of it

/// How far the worst keyframe is from a frame, in seconds. It is infinite unless most of the steps between keyframes
/// are one frame long: exporters leave out keyframes that change nothing.
double distance_from_frames(std::span<const float> times, double rate) {
    double worst = 0, previous = 0;
    size_t steps = 0, single_steps = 0;
    for (const float time : times) {
        const double seconds = double(time) - times[0], frame = std::round(seconds * rate);
        worst = std::max(worst, std::abs(seconds - frame / rate) - float_rounding * time);
        steps += size_t(frame > previous);
        single_steps += size_t(frame == previous + 1);
        previous = frame;
    }
    return steps > 0 && 2 * single_steps >= steps ? worst : HUGE_VAL;
}

} // namespace

double rate_of_keyframes(std::vector<float> times, double duration) {
    std::ranges::sort(times);
    times.erase(std::unique(times.begin(), times.end()), times.end());
    double rate = default_fps, least = time_rounding;
    for (const double usual : usual_rates) {
        const double distance = distance_from_frames(times, usual);
        if (distance >= least) continue;
        least = distance;
        rate = usual;
    }
    if (duration < time_rounding) return rate;
    const double steps = std::max(1.0, std::round(duration * rate));
    return std::abs(steps / rate - duration) <= 1e-6 + float_rounding * duration ? rate : steps / duration;
}

} // namespace bw::io
