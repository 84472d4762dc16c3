#pragma once

#include <functional>
#include <vector>

#include "backend/machine.hpp"
#include "core/lists.hpp"
#include "model/frames.hpp"
#include "model/skin.hpp"

namespace bw {

/// The mesh with its seams shut: vertices that travel together on every frame are one *point*. They get the
/// same weights and the same rest offset, and so cannot part.
struct Surface {
    std::vector<uint32_t> point_of_vertex;
    std::vector<uint32_t> vertex_of_point; ///< the first of its copies
    std::vector<float> importance;         ///< of each point: the sum over its vertices
    Lists neighbours;                      ///< over the faces' edges
    bool has_importance = false;           ///< whether the vertices differ in importance
    Skin locked;                           ///< weights that must stay, and none for a free point; may be empty

    [[nodiscard]] size_t size() const { return vertex_of_point.size(); }
};

/// Whether two vertices are no copies though they travel together. It may be empty, if no two are.
using KeptApart = std::function<bool(uint32_t, uint32_t)>;

/// `features` are the vertices' on the way in, and the points' on the way out. `scale` brings the frames to unit size.
Surface weld(Frames& frames, float scale, const Lists& faces, std::vector<TrajectoryFeatures>& features,
             const Machine& machine, const KeptApart& kept_apart = {});

} // namespace bw
