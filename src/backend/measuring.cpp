#include "backend/measuring.hpp"

namespace bw {

std::span<const Vec3f> bind_positions(const Playback& playback, std::vector<Vec3f>& joined) {
    const std::vector<Mesh>& meshes = playback.model.meshes;
    if (playback.meshes.size() == 1) return meshes[playback.meshes[0]].positions;
    for (const uint32_t mesh : playback.meshes)
        joined.insert(joined.end(), meshes[mesh].positions.begin(), meshes[mesh].positions.end());
    return joined;
}

} // namespace bw
