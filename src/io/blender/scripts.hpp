// The scripts of bindings/blender/exchange and scene. The build compiles them into the program, so that it finds them
// wherever it is installed or copied to.
#pragma once

#include <span>
#include <string_view>

namespace bw::io {

struct BlenderScript {
    const char* path;
    std::string_view text;
};

std::span<const BlenderScript> blender_scripts();

} // namespace bw::io
