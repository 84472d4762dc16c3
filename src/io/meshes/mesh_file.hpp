// OBJ and PLY: files of one mesh in one pose.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <string_view>

#include "io/source.hpp"

namespace bw::io {

struct MeshFile {
    std::vector<Vec3f> positions;
    size_t face_count = 0;
    std::vector<std::string> objects;        ///< the names on OBJ's `o` lines
    std::vector<std::string> material_files; ///< OBJ's `mtllib` lines
    Lists faces;
    std::vector<Part> parts;  ///< one with no name takes the file's
    bool centimetres = false; ///< a comment says so
};

/// A sequence's later frames need only their positions, their objects and their count of faces.
enum class Detail { positions, all };

/// Stands for a colour's channel that the file leaves out. It becomes 1.
constexpr float channel_not_given = -1;

/// OBJ and PLY have their colours in sRGB, as Blender reads them, and glTF has them linear. Some scanners write floats
/// from 0 to 255.
inline void make_colours_linear(std::span<float> rgba) {
    constexpr float surely_bytes = 16; // a bright colour may be a little over one
    const double white = std::ranges::any_of(rgba, [](float value) { return value > surely_bytes; }) ? 255 : 1;
    for (size_t i = 0; i < rgba.size(); ++i) {
        const double value = rgba[i] == channel_not_given ? 1 : rgba[i] / white;
        if (i % 4 == 3) rgba[i] = float(value);
        else rgba[i] = float(value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4));
    }
}

MeshFile parse_obj(std::string_view bytes, Detail detail);
MeshFile parse_ply(std::string_view bytes, Detail detail);

} // namespace bw::io
