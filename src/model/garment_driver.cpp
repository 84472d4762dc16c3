#include "model/garment_driver.hpp"

#include "model/transform.hpp"

namespace bw {
namespace {

template <class Output>
std::vector<bwr_pose> poses_at_rest(const std::vector<Output>& outputs, std::span<const bwr_matrix> inverse_rests) {
    std::vector<bwr_pose> poses;
    for (const Output& output : outputs) {
        const auto parent = size_t(output.parent);
        const Affine<double> into_parent = parent < inverse_rests.size()
                                               ? from_runtime(inverse_rests[parent])
                                               : inverse(from_runtime(outputs[parent - inverse_rests.size()].rest));
        const Trs rest = nearest_trs(into_parent * from_runtime(output.rest));
        const auto [x, y, z, w] = rest.rotation;
        poses.push_back({for_runtime(rest.translation), {x, y, z, w}});
    }
    return poses;
}

} // namespace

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

bwr_springs GarmentDriver::springs_view() const {
    return {int(inputs.size()), int(springs.size()), int(capsules.size()), inverse_rests.data(),
            springs.data(),     capsules.data(),     settings.gravity};
}

int GarmentDriver::add_input(const Model& model, uint32_t node, const Affine<double>& rest) {
    const auto place = size_t(std::ranges::find(inputs, node, &DriverBone::node) - inputs.begin());
    if (place == inputs.size()) {
        inputs.push_back(driver_bone(model, node));
        inverse_rests.push_back(for_runtime(inverse(rest)));
    }
    return int(place);
}

GarmentPlayer::GarmentPlayer(std::shared_ptr<const GarmentDriver> garment) : GarmentPlayer(*garment) {
    owned_ = std::move(garment);
}

GarmentPlayer::GarmentPlayer(const GarmentDriver& garment)
    : garment_(garment.view()), springs_(garment.springs_view()),
      memory_(std::make_unique<std::byte[]>(has_springs() ? bwr_springs_memory(&springs_)
                                                          : bwr_garment_memory(&garment_))) {
    if (has_springs()) bwr_springs_init(&springs_, &springs_state_, memory_.get());
    else bwr_garment_init(&garment_, &state_, memory_.get());
    poses_ = has_springs() ? poses_at_rest(garment.springs, garment.inverse_rests)
                           : poses_at_rest(garment.bones, garment.inverse_rests);
}

void GarmentPlayer::reset() {
    bwr_garment_reset(&state_);
    bwr_springs_reset(&springs_state_);
}

void GarmentPlayer::step(std::span<const Affine<double>> inputs, double seconds, std::span<Trs> outputs) {
    static_assert(sizeof(Affine<double>) == BWR_MATRIX_NUMBERS * sizeof(double));
    const double* matrices = &inputs.front().linear.x.x;
    bwr_pose* poses = outputs.empty() ? nullptr : poses_.data();
    if (has_springs()) bwr_springs_step(&springs_, &springs_state_, matrices, seconds, poses);
    else bwr_garment_step(&garment_, &state_, matrices, seconds, poses);
    for (size_t i = 0; i < outputs.size(); ++i) {
        const auto [x, y, z, w] = poses_[i].rotation;
        outputs[i].translation = from_runtime(poses_[i].translation);
        outputs[i].rotation = {x, y, z, w};
    }
}

} // namespace bw
