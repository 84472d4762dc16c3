#pragma once

#include <vector>

#include "core/lists.hpp"
#include "solve/decompose/sketch.hpp"

namespace bw {

/// The mesh with its seams shut: vertices that travel together on every frame are one *point*. They get the
/// same weights and the same rest offset, and so cannot part.
struct Surface {
    std::vector<uint32_t> point_of_vertex;
    std::vector<uint32_t> vertex_of_point; ///< the first of its copies
    std::vector<float> copies;             ///< of each point, by their importance
    Lists neighbours;                      ///< over the faces' edges
    bool weighed = false;                  ///< whether the vertices differ in importance
    Skin locked;                           ///< weights that must stay, and none for a free point; may be empty

    [[nodiscard]] size_t size() const { return vertex_of_point.size(); }
};

/// `sketches` are the vertices' on the way in, and the points' on the way out.
Surface weld(Motion& motion, const Lists& faces, std::vector<Sketch>& sketches, Threads& threads);

/// The sets of points that edges connect.
struct Shells {
    std::vector<uint32_t> of_point;
    uint32_t count = 0;
};

Shells find_shells(const Lists& neighbours);

} // namespace bw
