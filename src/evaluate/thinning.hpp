// Which frames and vertices a preview keeps, when it cannot keep them all. The largest gaps always stay.
#pragma once

#include <span>

#include "core/lists.hpp"
#include "evaluate/report.hpp"

namespace bw {

/// The fewest frames that show all the clips as motion.
size_t frames_to_follow(const Report& report);

/// At most `room` frames, rising, counted over all clips. The rate falls first, down to that of `frames_to_follow`.
/// Then the clips with the smallest gaps keep only their worst frame.
std::vector<uint32_t> thin_frames(const Report& report, size_t room);

struct ThinMesh {
    std::vector<uint32_t> vertices;  ///< rising
    std::vector<uint32_t> triangles; ///< three places among them for each
    bool whole;                      ///< only copies at seams were left out
};

/// At most `most` of the vertices, spread over the surface. `positions` are of any one frame.
ThinMesh thin_mesh(const Lists& faces, std::span<const Vec3f> positions, std::span<const float> worst_mm, size_t most);

} // namespace bw
