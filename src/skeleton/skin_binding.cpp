#include "skeleton/skin_binding.hpp"

#include <algorithm>

namespace bw {

uint32_t SkinBinding::add_joint(uint32_t node, const Affine<double>& inverse_bind) {
    const auto joint = uint32_t(std::ranges::find(joints, node) - joints.begin());
    if (joint == joints.size()) {
        joints.push_back(node);
        inverse_binds.push_back(as<float>(inverse_bind));
    }
    return joint;
}

void SkinBinding::apply(Mesh& mesh) const {
    mesh.joints = joints;
    mesh.inverse_binds = inverse_binds;
    mesh.skinned = true;
    for (Influence& slot : mesh.skin.slots) slot.bone = slot.weight > 0 ? joint_of_bone[slot.bone] : 0;
}

} // namespace bw
