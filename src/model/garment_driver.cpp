#include "model/garment_driver.hpp"

#include "model/transform.hpp"

namespace bw {

bwr_garment GarmentDriver::view() const {
    const bwr_cloth cloth{int(particles.size()), int(pinned_count), int(edges.size()), int(bends.size()),
                          int(capsules.size()),  particles.data(),  edges.data(),      bends.data(),
                          capsules.data(),       settings};
    return {int(inputs.size()),
            int(bones.size()),
            int(probes.size()),
            int(limits.size()),
            inverse_rests.data(),
            bones.data(),
            cloth,
            regression.view(),
            cloth_share,
            trusted_distance,
            probes.data(),
            limits.data(),
            detail.view()};
}

GarmentPlayer::GarmentPlayer(std::shared_ptr<const GarmentDriver> garment) : GarmentPlayer(*garment) {
    owned_ = std::move(garment);
}

GarmentPlayer::GarmentPlayer(const GarmentDriver& garment)
    : garment_(garment.view()), memory_(std::make_unique<std::byte[]>(bwr_garment_memory(&garment_))) {
    bwr_garment_init(&garment_, &state_, memory_.get());
    for (const bwr_garment_bone& bone : garment.bones) {
        const Trs rest =
            nearest_trs(from_runtime(garment.inverse_rests[size_t(bone.parent)]) * from_runtime(bone.rest));
        const auto [x, y, z, w] = rest.rotation;
        poses_.push_back({for_runtime(rest.translation), {x, y, z, w}});
    }
}

void GarmentPlayer::step(std::span<const Affine<double>> inputs, double seconds, std::span<Trs> outputs) {
    static_assert(sizeof(Affine<double>) == BWR_MATRIX_NUMBERS * sizeof(double));
    bwr_garment_step(&garment_, &state_, &inputs.front().linear.x.x, seconds,
                     outputs.empty() ? nullptr : poses_.data());
    for (size_t i = 0; i < outputs.size(); ++i) {
        const auto [x, y, z, w] = poses_[i].rotation;
        outputs[i].translation = from_runtime(poses_[i].translation);
        outputs[i].rotation = {x, y, z, w};
    }
}

} // namespace bw
