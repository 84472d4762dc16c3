// An .mtl file as it is written: the materials of an OBJ file.
#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace bw::io {

struct MtlTexture {
    std::string file;
    std::array<double, 2> scale{1, 1}, offset{0, 0}; ///< of the UVs
    double strength = 1;                             ///< of a normal map
    bool clamps = false;                             ///< else it repeats
};

/// Each is under its statement in lower case, such as "kd" or "map_kd".
struct MtlMaterial {
    std::map<std::string, std::array<double, 3>> values; ///< one number stands for all three
    std::map<std::string, MtlTexture> textures;
    std::vector<std::string> unread; ///< for each statement that could not be, its line and the cause
};

/// The materials by name. Of two with one name, the first is kept.
std::map<std::string, MtlMaterial> parse_mtl(std::string_view bytes);

} // namespace bw::io
