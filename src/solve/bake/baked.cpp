#include "solve/bake/baked.hpp"

namespace bw {

uint32_t Binding::add_joint(uint32_t node, const Affine<double>& inverse_bind) {
    const auto joint = uint32_t(std::ranges::find(joints, node) - joints.begin());
    if (joint == joints.size()) {
        joints.push_back(node);
        inverse_binds.push_back(as<float>(inverse_bind));
    }
    return joint;
}

void Binding::add_bones(std::span<const uint32_t> nodes, std::span<const Affine<double>> binds) {
    for (const uint32_t node : nodes) joint_of_bone.push_back(add_joint(node, inverse(binds[node])));
}

void Binding::apply(Mesh& mesh) const {
    mesh.joints = joints;
    mesh.inverse_binds = inverse_binds;
    mesh.skinned = true;
    for (Influence& slot : mesh.skin.slots) slot.bone = slot.weight > 0 ? joint_of_bone[slot.bone] : 0;
}

void Baked::add_own(Mesh mesh) {
    binding.apply(mesh);
    pairing.meshes = {uint32_t(model.meshes.size())};
    model.meshes.push_back(std::move(mesh));
    own_is_new = true;
}

size_t Baked::add_target(Mesh mesh) {
    binding.apply(mesh);
    const size_t place = own_is_new ? pairing.meshes.front()++ : model.meshes.size();
    model.meshes.insert(model.meshes.begin() + ptrdiff_t(place), std::move(mesh));
    return place;
}

} // namespace bw
