// What a result keeps of one of a file's meshes, beside its positions and faces.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/math.hpp"

namespace bw::io {

/// The materials of one file, in glTF's terms, whatever its format.
struct MaterialLibrary {
    std::string file;                ///< as messages name it
    std::string json;                ///< a glTF tree. Its materials, and what they refer to, are all that is used
    std::vector<std::string> images; ///< the bytes of each of the tree's images; empty for one that was not found
};

struct Material {
    std::string name;
    std::shared_ptr<const MaterialLibrary> library{}; ///< with none, it is only a name
    size_t index = 0;                                 ///< in the library

    bool operator==(const Material&) const = default;
};

/// A UV set, a set of colours, or an attribute of the user's own.
struct Attribute {
    /// As in glTF: TEXCOORD_n, where V runs down; COLOR_n, in linear RGB or RGBA; or a name that begins with an
    /// underscore. Sets are numbered from 0, with no gaps.
    std::string name;
    size_t width; ///< 1 to 4
    std::vector<float> values;
    bool per_vertex = false; ///< else it has `width` numbers for each corner
};

/// The smoothing group of a face that is shaded flat.
constexpr uint32_t flat_shaded = 0;

/// One of a file's meshes: a range of the source's vertices and faces.
struct Part {
    std::string name;
    size_t vertices = 0;
    size_t faces = 0;
    std::vector<Attribute> attributes{};
    std::vector<Vec3f> normals{};             ///< one for each corner, or none; they only tell which edges are hard
    std::vector<uint32_t> smoothing_groups{}; ///< one for each face, or none; an edge between two groups is hard
    bool omits_flat_normals = false;          ///< a material whose faces are all flat has no normals, as in glTF
    std::vector<Material> materials{};        ///< one with no name and no library stands for none
    std::vector<uint32_t> face_materials{};   ///< one for each face, or none
    /// What its file has and a result lacks, such as "tangents". A note lists these when a result is written.
    std::vector<std::string> lost{};
};

} // namespace bw::io
