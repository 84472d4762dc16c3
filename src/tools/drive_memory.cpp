#include "tools/drive_memory.hpp"

#include "skeleton/driven_amounts.hpp"
#include "tools/memory.hpp"

namespace bw {

void require_room_to_drive(const Model& corrected, const DriverTable& table, const Model& animations,
                           const CorrectOptions& options, uint64_t limit) {
    if (animations.clips.empty()) return;
    const std::vector<uint32_t> nodes = table.nodes_in(animations, "the animations' skeleton");
    double keyframes = 0, floats_each = 0;
    for (const uint32_t clip : find_clips(animations, options.clips, "the animations' model"))
        keyframes += double(following_times(animations.clips[clip], nodes, options.fps).size());
    for (const Mesh& mesh : corrected.meshes) floats_each += mesh.shapes.empty() ? 0 : 1 + double(mesh.shapes.size());

    const double models = 2 * (bytes_of(corrected) + bytes_of(animations));
    require_within(program_bytes + models + sizeof(float) * keyframes * floats_each, limit,
                   "add fewer clips, or key them at a lower frame rate");
}

} // namespace bw
