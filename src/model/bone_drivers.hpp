// A table's garments and helper bones, on the nodes of one model.
#pragma once

#include "model/garment_driver.hpp"
#include "model/helper_driver.hpp"

namespace bw {

struct BoneDriver {
    std::shared_ptr<const GarmentDriver> garment; ///< one of these two is null
    std::shared_ptr<const HelperDriver> helper;
    std::vector<uint32_t> inputs, outputs; ///< nodes

    [[nodiscard]] const std::vector<DriverBone>& output_bones() const {
        return garment ? garment->outputs : helper->outputs;
    }
};

/// Each comes after those that move its inputs. Refuses a model that lacks their bones, or whose driven bones rest
/// otherwise than they did when they were fitted.
std::vector<BoneDriver> bone_drivers(const DriverTable& table, const Model& model, const char* owner);

/// Flags the nodes that they move.
std::vector<uint8_t> driven_nodes(std::span<const BoneDriver> drivers, const Model& model);

/// Whether a garment's driver in the model's table moves this mesh.
bool is_driven_garment(const Model& model, const Mesh& mesh);

/// The table with this model's node for each bone. Refuses a model that it does not fit.
DriverTable table_on(const Model& model, DriverTable table, const char* owner);

/// Says in the table whether a garment has solved keyframes in a clip.
void set_simulated(std::shared_ptr<const GarmentDriver>& garment, const std::string& clip, bool simulated);

} // namespace bw
