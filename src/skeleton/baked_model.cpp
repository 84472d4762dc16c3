#include "skeleton/baked_model.hpp"

#include <utility>

namespace bw {

void BakedModel::add_own(Mesh mesh) {
    binding.apply(mesh);
    pairing.meshes = {uint32_t(model.meshes.size())};
    model.meshes.push_back(std::move(mesh));
    own_is_new = true;
}

size_t BakedModel::add_target(Mesh mesh) {
    binding.apply(mesh);
    const size_t place = own_is_new ? pairing.meshes.front()++ : model.meshes.size();
    model.meshes.insert(model.meshes.begin() + ptrdiff_t(place), std::move(mesh));
    return place;
}

} // namespace bw
