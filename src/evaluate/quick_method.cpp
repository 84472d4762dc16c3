#include "evaluate/quick_method.hpp"

namespace bw {

QuickBones quick_method(Motion& motion, size_t bones, size_t influences, Passes& passes) {
    QuickBones quick{passes.quick_skin(motion.rest, bones, influences), {}};
    const std::vector<uint32_t>& vertices = quick.weights.bone_vertices;
    quick.poses = Poses(vertices.size(), motion.frames.size());
    motion.frames.for_each_group([&](const FrameGroup& group) {
        for (size_t i = 0; i < group.positions.size(); ++i)
            for (size_t bone = 0; bone < vertices.size(); ++bone)
                quick.poses[bone][group.first + i].translation =
                    motion.space.place(group.positions[i][vertices[bone]], group.first + i) -
                    motion.rest[vertices[bone]];
    });
    return quick;
}

} // namespace bw
