// A garment's driver: it moves the garment's bones from the character's own. runtime/ runs it, and
// docs/garment-driver.md defines it.
#pragma once

#include <memory>

#include "model/model.hpp"
#include "model/regression.hpp"

namespace bw {

/// A coarse cloth, or spring bones. The runtime's structs say what the numbers mean.
struct GarmentDriver {
    std::string name;
    std::vector<DriverBone> inputs; ///< the anchor first. They and the outputs include every output's parent
    std::vector<DriverBone> outputs;
    std::vector<std::string> simulated; ///< the clips that have solved keyframes

    std::vector<bwr_matrix> inverse_rests;
    std::vector<bwr_capsule> capsules;
    /// Of the outputs, if they are spring bones. Of all that follows, such a driver has only `settings.gravity`, as a
    /// direction.
    std::vector<bwr_spring_joint> springs;

    std::vector<bwr_garment_bone> bones; ///< of the outputs
    std::vector<bwr_particle> particles;
    uint32_t pinned_count = 0;
    std::vector<bwr_edge> edges;
    std::vector<bwr_bend> bends;
    bwr_cloth_settings settings{};
    Regression regression;
    float cloth_share = 1;
    float trusted_distance = 0;
    std::vector<bwr_vertex> probes;
    std::vector<bwr_stretch_limit> limits;
    std::vector<std::string> detail_keys; ///< the shapes whose amounts `detail` gives
    Regression detail;

    /// These point into this.
    [[nodiscard]] bwr_garment view() const;
    [[nodiscard]] bwr_springs springs_view() const;

    /// Whether an output is a chain's bone, which only rotates.
    [[nodiscard]] bool is_connected(size_t output) const { return !springs.empty() || bones[output].connected != 0; }

    /// The place of a node among the inputs. It is added if it is not there. `rest` is its matrix into the world.
    int add_input(const Model& model, uint32_t node, const Affine<double>& rest);
};

JsonTree to_json(const GarmentDriver& garment);
GarmentDriver read_garment(const TableFields& fields);

/// One character's garment, from step to step.
class GarmentPlayer {
public:
    explicit GarmentPlayer(std::shared_ptr<const GarmentDriver> garment);
    explicit GarmentPlayer(const GarmentDriver& garment); ///< which must outlive this

    /// The next step drapes the garment anew.
    void reset();

    /// From each input's matrix into the world, or for springs into the character's space, to each output's pose in its
    /// parent's space. A pose of the character that cannot be used, such as one with a scale of zero, gives the last
    /// outputs again. With no `outputs`, only the cloth moves.
    void step(std::span<const Affine<double>> inputs, double seconds, std::span<Trs> outputs);

    /// Of its detail keys, after the last step.
    [[nodiscard]] std::span<const float> amounts() const {
        return {state_.amounts, size_t(garment_.detail.output_count)};
    }
    [[nodiscard]] const bwr_garment_state& state() const { return state_; }
    [[nodiscard]] const bwr_springs_state& springs_state() const { return springs_state_; }
    [[nodiscard]] bool has_springs() const { return springs_.joint_count > 0; }

private:
    std::shared_ptr<const GarmentDriver> owned_;
    bwr_garment garment_;
    bwr_springs springs_;
    std::unique_ptr<std::byte[]> memory_; ///< that the state of one of those points into
    bwr_garment_state state_{};
    bwr_springs_state springs_state_{};
    std::vector<bwr_pose> poses_;
};

inline bwr_vector for_runtime(const Vec3f& v) { return {v.x, v.y, v.z}; }
inline bwr_vector for_runtime(const Vec3d& v) { return for_runtime(as<float>(v)); }
inline bwr_matrix for_runtime(const Affine<double>& m) {
    return {for_runtime(m.linear.x), for_runtime(m.linear.y), for_runtime(m.linear.z), for_runtime(m.translation)};
}
inline Vec3d from_runtime(const bwr_vector& v) { return {v.x, v.y, v.z}; }
inline Affine<double> from_runtime(const bwr_matrix& m) {
    return {{from_runtime(m.x), from_runtime(m.y), from_runtime(m.z)}, from_runtime(m.origin)};
}

} // namespace bw
