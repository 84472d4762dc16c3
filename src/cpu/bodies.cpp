#include "cpu/bodies.hpp"

#include <utility>

#include <Eigen/Core>

#include "backend/pose_step.hpp"
#include "core/lists.hpp"

namespace bw::cpu {
namespace {

std::vector<Body> centres(const Scene& scene, size_t points, std::span<const uint8_t> fixed, bool squared_weights) {
    std::vector<Vec3d> sums(scene.bones);
    std::vector<double> masses(scene.bones);
    for (size_t point = 0; point < points; ++point) {
        for (const auto [bone, weight] : std::span(scene.skin + point * scene.skin_width, scene.skin_width)) {
            const double mass =
                scene.importance[point] * scene.weight_cap[point] * weight * (squared_weights ? weight : 1);
            sums[bone] += as<double>(scene.rest[point]) * mass;
            masses[bone] += mass;
        }
    }
    std::vector<Body> bodies(scene.bones);
    for (size_t bone = 0; bone < scene.bones; ++bone) {
        bodies[bone].centre = as<float>(sums[bone] * ratio(1.0, masses[bone]));
        bodies[bone].mass = fixed[bone] != 0 ? 0 : float(masses[bone]);
    }
    return bodies;
}

/// Sums one bone's couplings after another.
class Coupler {
public:
    /// With itself, first, and with the other free bones. `slots` are the bone's places in the skin.
    std::vector<Coupling> couple(const Scene& scene, std::span<const Body> bodies, uint32_t bone,
                                 std::span<const uint32_t> slots, float normal_weight) {
        sums_.resize(scene.bones, Eigen::Matrix4f::Zero());
        met_.resize(scene.bones + 1);
        size_t count = 0;
        for (const uint32_t slot : slots) {
            const size_t point = slot / uint32_t(scene.skin_width);
            const float share = scene.importance[point] * scene.weight_cap[point] * scene.skin[slot].weight;
            const Eigen::Vector4f own = with(scene.rest[point] - bodies[bone].centre, 1) * share;
            const Eigen::Vector4f normal =
                normal_weight > 0 ? with(scene.rest_normals[point], 0) : Eigen::Vector4f::Zero();
            const Eigen::Matrix4f of_normal = normal * (share * normal_weight) * normal.transpose();

            for (const auto [other, weight] : std::span(scene.skin + point * scene.skin_width, scene.skin_width)) {
                Eigen::Matrix4f& sum = sums_[other];
                met_[count] = other;
                count += size_t(sum(3, 3) == 0) & size_t(share * weight > 0);
                const Vec3f arm = scene.rest[point] - bodies[other].centre;
                sum.col(0) += (of_normal.col(0) + own * arm.x) * weight;
                sum.col(1) += (of_normal.col(1) + own * arm.y) * weight;
                sum.col(2) += (of_normal.col(2) + own * arm.z) * weight;
                sum.col(3) += own * weight;
            }
        }

        std::vector<Coupling> row{take(bone)};
        row.reserve(count);
        for (const uint32_t other : std::span(met_).first(count))
            if (const Coupling coupling = take(other); other != bone && bodies[other].mass > 0) row.push_back(coupling);
        return row;
    }

private:
    static Eigen::Vector4f with(const Vec3f& v, float fourth) { return {v.x, v.y, v.z, fourth}; }

    Coupling take(uint32_t other) {
        Coupling coupling{{}, other};
        Eigen::Matrix4f::Map(coupling.sums[0]) = std::exchange(sums_[other], Eigen::Matrix4f::Zero());
        return coupling;
    }

    std::vector<Eigen::Matrix4f> sums_; ///< zero between bones
    std::vector<uint32_t> met_;
};

} // namespace

std::vector<Body> rigid_bodies(const Scene& scene, size_t points, std::span<const uint8_t> fixed) {
    return centres(scene, points, fixed, false);
}

Bodies coupled_bodies(const Scene& scene, size_t points, std::span<const uint8_t> fixed, float normal_weight,
                      Threads& threads) {
    Bodies result{centres(scene, points, fixed, true), {0}, {}};
    const Lists slots = Lists::collect(scene.bones, [&](const auto& add) {
        for (uint32_t slot = 0; slot < points * scene.skin_width; ++slot)
            if (scene.skin[slot].weight > 0) add(scene.skin[slot].bone, slot);
    });

    std::vector<std::vector<Coupling>> rows(scene.bones);
    std::vector<Coupler> couplers(threads.count());
    threads.run(scene.bones, [&](size_t bone, unsigned worker) {
        if (result.bodies[bone].mass == 0) return;
        rows[bone] = couplers[worker].couple(scene, result.bodies, uint32_t(bone), slots[bone], normal_weight);
        set_inertia(result.bodies[bone], rows[bone].front());
    });

    for (const std::vector<Coupling>& row : rows) {
        result.couplings.insert(result.couplings.end(), row.begin(), row.end());
        result.coupling_starts.push_back(uint32_t(result.couplings.size()));
    }
    return result;
}

} // namespace bw::cpu
