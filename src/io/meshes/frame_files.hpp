// The order of a sequence's files, from the frame numbers in their names.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace bw::io {

struct FrameFile {
    std::filesystem::path path;
    std::string before, after; ///< its name on each side of its number, without the extension
    double number;
    size_t decimals = 0; ///< of a sub-frame's number
};

/// The frame's number is the run of digits in which the names differ, as in "take2_0041_lod0". It may have a minus
/// sign, and decimals.
std::vector<FrameFile> frames_in_order(std::span<const std::filesystem::path> files);

/// Refuses a number that is missing or repeated. Returns the step between the numbers.
double step_of_frames(std::span<const FrameFile> frames);

} // namespace bw::io
