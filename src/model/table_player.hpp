// Runs all of a table's drivers on a pose that a host gives, step by step.
#pragma once

#include "model/bone_drivers.hpp"

namespace bw {

class TablePlayer {
public:
    /// Of the model it keeps only the nodes.
    TablePlayer(DriverTable table, const Model& model);

    [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
    [[nodiscard]] size_t shape_keys() const { return table_.shape_keys.size(); }
    [[nodiscard]] bool drives(size_t node) const { return driven_[node] != 0; }

    /// The next step drapes each garment anew.
    void reset();

    /// `local` has each node's matrix into its parent's space, and gets those of the driven nodes. `placement` takes
    /// the model into the world. `amounts` is empty, or gets one for each shape key.
    void step(std::span<Affine<double>> local, const Affine<double>& placement, double seconds,
              std::span<float> amounts);

    /// Of the detail keys of one of the table's garments, after the last step.
    [[nodiscard]] std::span<const float> detail_amounts(size_t garment) const;
    [[nodiscard]] const DriverTable& table() const { return table_; }

private:
    struct Stage {
        BoneDriver driver;
        std::vector<uint32_t> to_place; ///< the nodes whose world matrices it is the first to need, parents first
        std::unique_ptr<GarmentPlayer> garment;
        std::vector<Affine<double>> inputs;
        std::vector<Trs> outputs;
    };

    DriverTable table_;
    std::vector<Node> nodes_;
    std::vector<uint8_t> driven_;
    std::vector<Stage> stages_;
    std::vector<Affine<double>> world_;
    std::vector<SwingTwist> angles_; ///< of the table's joints
};

} // namespace bw
