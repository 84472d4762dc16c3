#pragma once

#include <cstdint>
#include <string>

namespace bw {

/// How a bake names its bones and stores their motion as keyframes. capi/option_table.cpp has the ranges and the
/// defaults.
struct KeyframeOptions {
    uint32_t every = 1;
    std::string prefix = "Bone";
    double fps = 0; ///< of the keyframes; zero for the source's
    double tolerance_mm = 0;
    bool loop = false;
    double loop_seconds = 0; ///< zero for the default
};

} // namespace bw
