#include "model/table_player.hpp"

#include "model/play.hpp"
#include "model/transform.hpp"

namespace bw {

TablePlayer::TablePlayer(DriverTable table, const Model& model)
    : table_(table_on(model, std::move(table), "the model")), nodes_(model.nodes), world_(nodes_.size()),
      angles_(table_.joints.size()) {
    const std::vector<BoneDriver> drivers = bone_drivers(table_, model, "the model");
    driven_ = driven_nodes(drivers, model);
    std::vector<uint8_t> placed(nodes_.size());
    for (const BoneDriver& driver : drivers) {
        Stage stage{driver,
                    {},
                    driver.garment ? std::make_unique<GarmentPlayer>(driver.garment) : nullptr,
                    std::vector<Affine<double>>(driver.inputs.size()),
                    std::vector<Trs>(driver.outputs.size())};
        const std::vector<size_t> inputs_below = flagged_below(model, flags_for(driver.inputs, nodes_.size()));
        for (const uint32_t node : model.parents_first) {
            if (inputs_below[node] == 0 || placed[node] != 0) continue;
            stage.to_place.push_back(node);
            placed[node] = 1;
        }
        stages_.push_back(std::move(stage));
    }
}

void TablePlayer::reset() {
    for (const Stage& stage : stages_)
        if (stage.garment) stage.garment->reset();
}

std::span<const float> TablePlayer::detail_amounts(size_t garment) const {
    const auto is_its_stage = [&](const Stage& stage) { return stage.driver.garment == table_.garments[garment]; };
    return std::ranges::find_if(stages_, is_its_stage)->garment->amounts();
}

void TablePlayer::step(std::span<Affine<double>> local, const Affine<double>& placement, double seconds,
                       std::span<float> amounts) {
    for (auto& [driver, to_place, garment, inputs, outputs] : stages_) {
        for (const uint32_t node : to_place)
            world_[node] = (nodes_[node].parent < 0 ? placement : world_[size_t(nodes_[node].parent)]) * local[node];
        for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = world_[driver.inputs[i]];
        if (garment && garment->has_springs())
            for (Affine<double>& input : inputs) input = inverse(placement) * input;
        if (garment) garment->step(inputs, seconds, outputs);
        else outputs[0] = driver.helper->evaluate(inputs);
        for (size_t i = 0; i < outputs.size(); ++i) {
            const uint32_t node = driver.outputs[i];
            local[node] = to_matrix({outputs[i].translation, outputs[i].rotation, nodes_[node].rest.scale});
        }
    }

    for (size_t i = 0; i < angles_.size() && !amounts.empty(); ++i)
        angles_[i] = table_.joints[i].swing_twist_of(nearest_trs(local[table_.joints[i].node]).rotation);
    for (size_t i = 0; i < amounts.size(); ++i)
        amounts[i] = table_.shape_keys[i].amount(angles_[table_.shape_keys[i].joint]);
}

} // namespace bw
