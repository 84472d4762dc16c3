// At which moments a glTF clip is played as a source. glTF has only keyframe times, and no frame rate.
#pragma once

#include <vector>

namespace bw::io {

/// The rate of the keyframes, if they are evenly spaced at a usual one, and otherwise the default. It is then changed
/// as little as puts a frame on the clip's end. `times` are those of all the clip's channels.
double rate_of_keyframes(std::vector<float> times, double duration);

} // namespace bw::io
