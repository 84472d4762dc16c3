#include "solver/decomposition/rig_body.hpp"

#include "skeleton/body_parts.hpp"

namespace bw {

RigBody rig_body(const Problem& problem, const Skeleton& skeleton, std::span<const uint32_t> frames,
                 const UnitSpace& space, Threads& threads) {
    const Affine<double> to_unit{Mat3<double>::diagonal(space.scale), as<double>(space.rest_origin) * -space.scale};
    RigBody body;
    body.up = problem.rig.value().up;
    for (const BodyPart& part : body_parts(problem.rig.value(), threads).parts) {
        body.parts.push_back({part.node, transformed(part.capsule, to_unit), {}, part.limb.has_value()});
        const auto bone = std::ranges::find(skeleton.bones, part.node, &Bone::node);
        if (bone != skeleton.bones.end()) body.parts.back().bone = uint32_t(bone - skeleton.bones.begin());
    }
    body.posed = [&problem, &skeleton, &space, frames, parts = body.parts](size_t frame) {
        const ModelPose pose = paired_pose(problem, *skeleton.model, skeleton.pairing, frames[frame]);
        std::vector<Capsule> capsules;
        for (const RigBody::Part& part : parts) {
            const Affine<double> motion = pose.world[part.node] * inverse(skeleton.binds[part.node]);
            capsules.push_back(transformed(part.at_rest, as<double>(space.place(motion, frame))));
        }
        return capsules;
    };
    return body;
}

} // namespace bw
