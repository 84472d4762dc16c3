#include "model/bone_drivers.hpp"

#include "core/error.hpp"

namespace bw {
namespace {

template <class Driver>
void find_driver_nodes(BoneDriver& found, const Driver& driver, const Model& model, const char* owner) {
    found.inputs = nodes_in(model, driver.inputs, owner);
    for (const DriverBone& bone : driver.outputs) {
        found.outputs.push_back(node_in(model, bone, owner));
        require(
            rests_alike(model, found.outputs.back(), bone), "driver_bone_changed",
            "in {owner} the bone \"{bone}\" has another rest pose than in the driver table: the table is of another "
            "fit, or the bones' axes or unit have changed",
            owner, bone.bone);
    }
}

template <class Driver>
void renumber_drivers(std::vector<std::shared_ptr<const Driver>>& drivers, const Model& model, const char* owner) {
    for (std::shared_ptr<const Driver>& held : drivers) {
        Driver driver = *held;
        for (DriverBone& bone : driver.inputs) bone.node = node_in(model, bone, owner);
        for (DriverBone& bone : driver.outputs) bone.node = node_in(model, bone, owner);
        held = std::make_shared<const Driver>(std::move(driver));
    }
}

std::vector<BoneDriver> in_order_of_need(std::vector<BoneDriver> drivers, const Model& model) {
    std::vector<uint8_t> waiting = driven_nodes(drivers, model);
    const auto is_ready = [&](const BoneDriver& driver) {
        return std::ranges::none_of(
            driver.inputs, [&](uint32_t node) { return waiting[node] != 0 || nearest_ancestor(model, node, waiting); });
    };
    for (auto next = drivers.begin(); next != drivers.end(); ++next) {
        const auto ready = std::find_if(next, drivers.end(), is_ready);
        require(ready != drivers.end(), "bad_driver_table", "the driver table's drivers follow each other in a circle");
        std::rotate(next, ready, ready + 1);
        for (const uint32_t node : next->outputs) waiting[node] = 0;
    }
    return drivers;
}

} // namespace

std::vector<BoneDriver> bone_drivers(const DriverTable& table, const Model& model, const char* owner) {
    std::vector<BoneDriver> drivers;
    for (const auto& helper : table.helpers)
        find_driver_nodes(drivers.emplace_back(BoneDriver{nullptr, helper, {}, {}}), *helper, model, owner);
    for (const auto& garment : table.garments)
        find_driver_nodes(drivers.emplace_back(BoneDriver{garment, nullptr, {}, {}}), *garment, model, owner);
    return in_order_of_need(std::move(drivers), model);
}

std::vector<uint8_t> driven_nodes(std::span<const BoneDriver> drivers, const Model& model) {
    std::vector<uint8_t> flags(model.nodes.size());
    for (const BoneDriver& driver : drivers) {
        for (const uint32_t node : driver.outputs) {
            require(flags[node] == 0, "bad_driver_table", "the driver table moves the bone \"{bone}\" twice",
                    model.nodes[node].name);
            flags[node] = 1;
        }
    }
    return flags;
}

bool is_driven_garment(const Model& model, const Mesh& mesh) {
    if (!model.drivers) return false;
    std::vector<uint8_t> driven(model.nodes.size());
    for (const auto& garment : model.drivers->garments)
        for (const DriverBone& bone : garment->outputs)
            if (const auto node = find_node(model, bone.bone, bone.node)) driven[*node] = 1;
    return std::ranges::any_of(
        mesh.skin.slots, [&](const Influence& slot) { return slot.weight > 0 && driven[mesh.joints[slot.bone]] != 0; });
}

DriverTable table_on(const Model& model, DriverTable table, const char* owner) {
    const std::vector<uint32_t> nodes = table.nodes_in(model, owner);
    for (size_t joint = 0; joint < nodes.size(); ++joint) table.joints[joint].node = nodes[joint];
    (void)bone_drivers(table, model, owner);
    renumber_drivers(table.helpers, model, owner);
    renumber_drivers(table.garments, model, owner);
    return table;
}

void set_simulated(std::shared_ptr<const GarmentDriver>& garment, const std::string& clip, bool simulated) {
    if ((std::ranges::count(garment->simulated, clip) > 0) == simulated) return;
    GarmentDriver changed = *garment;
    if (simulated) changed.simulated.push_back(clip);
    else std::erase(changed.simulated, clip);
    garment = std::make_shared<const GarmentDriver>(std::move(changed));
}

} // namespace bw
