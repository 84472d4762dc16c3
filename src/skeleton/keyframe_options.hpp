#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace bw {

/// What a garment's bones do in a rig's clips that were not simulated. In the order of `bw_other_clips`.
enum class OtherClips { follow, driven, rest };

/// How a bake names its bones and stores their motion as keyframes. capi/option_table.cpp has the ranges and the
/// defaults.
struct KeyframeOptions {
    uint32_t every = 1;
    std::string prefix = "Bone";
    double fps = 0; ///< of the keyframes; zero for the source's
    double tolerance_mm = 0;
    bool loop = false;
    double loop_seconds = 0; ///< zero for the default
    OtherClips other_clips = OtherClips::follow;
    std::vector<std::string> loop_clips{}; ///< the only ones that loop, or "auto"
    double find_loop_seconds = 0;
    bool positive_amounts = false; ///< of detail keys

    [[nodiscard]] bool wants_loops() const { return loop || !loop_clips.empty() || find_loop_seconds > 0; }
};

} // namespace bw
