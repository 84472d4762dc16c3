// The XML file that describes a Maya cache.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bw::io {

/// Times are in Maya's ticks.
struct MayaDescription {
    bool file_per_frame = false;
    std::string extension; ///< of the data: ".mc" or ".mcx"
    int64_t ticks_per_frame = 0;
    std::vector<std::string> channels; ///< those of positions
    int64_t end_time = 0;              ///< of the first of them
};

MayaDescription parse_maya_description(std::string_view xml);

} // namespace bw::io
