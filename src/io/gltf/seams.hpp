// glTF has only triangles, and a vertex has one UV, colour, normal and material. So a part's vertices get copies
// along its seams, here and nowhere earlier: the solver sees the mesh whole.
#pragma once

#include "io/source.hpp"

namespace bw::io {

/// One part of a baked mesh. Its faces count vertices from the part's first.
struct PartMesh {
    std::span<const Vec3f> positions;
    std::span<const Vec3f> normals;
    Lists faces;
};

/// The faces of one material.
struct Primitive {
    uint32_t material = 0;                      ///< among the part's, if it has any
    std::vector<uint32_t> vertices;             ///< the part's, in their order, and then the further copies
    std::vector<std::vector<float>> attributes; ///< the values of each of the part's
    std::vector<Vec3f> normals;                 ///< none if it is shaded flat without them
    std::vector<uint32_t> triangles;
};

std::vector<Primitive> split_at_seams(const Part& part, const PartMesh& mesh);

} // namespace bw::io
