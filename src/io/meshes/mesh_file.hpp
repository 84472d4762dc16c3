// OBJ and PLY: files of one mesh in one pose.
#pragma once

#include <cmath>
#include <string_view>

#include "io/source.hpp"

namespace bw::io {

struct MeshFile {
    std::vector<Vec3f> positions;
    size_t face_count = 0;
    std::vector<std::string> objects; ///< the names on OBJ's `o` lines
    Lists faces;
    std::vector<Part> parts;  ///< one with no name takes the file's
    bool centimetres = false; ///< a comment says so
};

/// A sequence's later frames need only their positions, their objects and their count of faces.
enum class Detail { positions, all };

/// OBJ and PLY have their colours in sRGB, as Blender reads them, and glTF has them linear.
inline float linear_from_srgb(double value) {
    return float(value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4));
}

MeshFile parse_obj(std::string_view bytes, Detail detail);
MeshFile parse_ply(std::string_view bytes, Detail detail);

} // namespace bw::io
