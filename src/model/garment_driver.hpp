// A garment's driver: it moves the garment's bones from the character's own. runtime/ runs it, and
// docs/garment-driver.md defines it.
#pragma once

#include <memory>

#include "model/model.hpp"
#include "model/regression.hpp"

namespace bw {

/// The runtime's structs say what the numbers mean.
struct GarmentDriver {
    std::string name;
    std::vector<DriverBone> inputs; ///< the anchor first. They include every output's parent
    std::vector<DriverBone> outputs;
    std::vector<std::string> simulated; ///< the clips that have solved keyframes

    std::vector<bwr_matrix> inverse_rests;
    std::vector<bwr_garment_bone> bones; ///< of the outputs
    std::vector<bwr_particle> particles;
    uint32_t pinned_count = 0;
    std::vector<bwr_edge> edges;
    std::vector<bwr_bend> bends;
    std::vector<bwr_capsule> capsules;
    bwr_cloth_settings settings{};
    Regression regression;
    float cloth_share = 1;
    float trusted_distance = 0;
    std::vector<bwr_vertex> probes;
    std::vector<bwr_stretch_limit> limits;
    std::vector<std::string> detail_keys; ///< the shapes whose amounts `detail` gives
    Regression detail;

    /// Points into this.
    [[nodiscard]] bwr_garment view() const;
};

JsonTree to_json(const GarmentDriver& garment);
GarmentDriver read_garment(const TableFields& fields);

/// One character's garment, from step to step.
class GarmentPlayer {
public:
    explicit GarmentPlayer(std::shared_ptr<const GarmentDriver> garment);
    explicit GarmentPlayer(const GarmentDriver& garment); ///< which must outlive this

    /// The next step drapes the garment anew.
    void reset() { bwr_garment_reset(&state_); }

    /// From each input's matrix into the world, to each output's pose in its parent's space. A pose of the character
    /// that cannot be used, such as one with a scale of zero, gives the last outputs again. With no `outputs`, only the
    /// cloth moves.
    void step(std::span<const Affine<double>> inputs, double seconds, std::span<Trs> outputs);

    /// Of its detail keys, after the last step.
    [[nodiscard]] std::span<const float> amounts() const {
        return {state_.amounts, size_t(garment_.detail.output_count)};
    }
    [[nodiscard]] const bwr_garment_state& state() const { return state_; }

private:
    std::shared_ptr<const GarmentDriver> owned_;
    bwr_garment garment_;
    std::unique_ptr<std::byte[]> memory_; ///< that `state_` points into
    bwr_garment_state state_{};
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
