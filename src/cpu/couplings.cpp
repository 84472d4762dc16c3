#include "cpu/couplings.hpp"

#include <utility>

#include <Eigen/Core>

#include "backend/pose_step.hpp"
#include "core/lists.hpp"

namespace bw::cpu {
namespace {

std::vector<BoneMass> centres(const FitView& fit, size_t points, std::span<const uint8_t> fixed, bool squared_weights) {
    std::vector<Vec3d> sums(fit.bones);
    std::vector<double> masses(fit.bones);
    for (size_t point = 0; point < points; ++point) {
        for (const auto [bone, weight] : std::span(fit.skin + point * fit.skin_width, fit.skin_width)) {
            const double mass = fit.importance[point] * fit.weight_cap[point] * weight * (squared_weights ? weight : 1);
            sums[bone] += as<double>(fit.rest[point]) * mass;
            masses[bone] += mass;
        }
    }
    std::vector<BoneMass> bone_masses(fit.bones);
    for (size_t bone = 0; bone < fit.bones; ++bone) {
        bone_masses[bone].centre = as<float>(sums[bone] * ratio(1.0, masses[bone]));
        bone_masses[bone].mass = fixed[bone] != 0 ? 0 : float(masses[bone]);
    }
    return bone_masses;
}

/// Sums the coupling matrix one row at a time, and reuses its memory from row to row.
class alignas(64) CouplingAccumulator {
public:
    /// Returns the bone's coupling with itself, and then those with the other free bones. `slots` are the indices of
    /// the bone's influences in the skin.
    std::vector<Coupling> sum_row(const FitView& fit, std::span<const BoneMass> bone_masses, uint32_t bone,
                                  std::span<const uint32_t> slots, float normal_weight) {
        sums_.resize(fit.bones, Eigen::Matrix4f::Zero());
        is_coupled_.resize(fit.bones);
        coupled_bones_.resize(fit.bones + 1);
        const Vec3f centre = bone_masses[bone].centre;
        size_t count = 0;
        for (const uint32_t slot : slots) {
            const size_t point = slot / uint32_t(fit.skin_width);
            const float mass = fit.importance[point] * fit.weight_cap[point] * fit.skin[slot].weight;
            const Eigen::Vector4f own = to_vec4(fit.rest[point] - centre, 1);
            Eigen::Matrix4f product = (own * mass) * own.transpose();
            if (normal_weight > 0) {
                const Eigen::Vector4f normal = to_vec4(fit.rest_normals[point], 0);
                product.noalias() += (normal * (mass * normal_weight)) * normal.transpose();
            }
            for (const auto [other, weight] : std::span(fit.skin + point * fit.skin_width, fit.skin_width)) {
                sums_[other] += product * weight;
                coupled_bones_[count] = other;
                count += 1 - std::exchange(is_coupled_[other], 1);
            }
        }

        std::vector<Coupling> row{take(bone, Vec3f::zero())};
        row.reserve(count);
        for (const uint32_t other : std::span(coupled_bones_).first(count)) {
            const Coupling coupling = take(other, centre - bone_masses[other].centre);
            if (coupling.sums[3][3] > 0 && bone_masses[other].mass > 0) row.push_back(coupling);
        }
        return row;
    }

private:
    /// A sum, since a vector that is stored number by number and then loaded whole stalls the processor.
    static Eigen::Vector4f to_vec4(const Vec3f& v, float fourth) {
        using Vector = Eigen::Vector4f;
        return Vector(1, 0, 0, 0) * v.x + Vector(0, 1, 0, 0) * v.y + Vector(0, 0, 1, 0) * v.z + Vector(0, 0, 0, fourth);
    }

    /// Both factors of the sums are about the row's own centre. `shift` takes the second to the other bone's.
    Coupling take(uint32_t other, const Vec3f& shift) {
        const Eigen::Matrix4f sum = std::exchange(sums_[other], Eigen::Matrix4f::Zero());
        is_coupled_[other] = 0;
        Coupling coupling{{}, other};
        Eigen::Matrix4f::Map(coupling.sums[0]) = sum + sum.col(3) * to_vec4(shift, 0).transpose();
        return coupling;
    }

    std::vector<Eigen::Matrix4f> sums_; ///< for each other bone; all zero between rows
    std::vector<uint32_t> is_coupled_; ///< the same
    std::vector<uint32_t> coupled_bones_;
};

} // namespace

std::vector<BoneMass> rigid_bone_masses(const FitView& fit, size_t points, std::span<const uint8_t> fixed) {
    std::vector<BoneMass> bone_masses = centres(fit, points, fixed, false);
    for (size_t point = 0; point < points && fit.scalings != nullptr; ++point) {
        for (const auto [bone, weight] : std::span(fit.skin + point * fit.skin_width, fit.skin_width)) {
            const Vec3f offset = fit.rest[point] - bone_masses[bone].centre;
            Mat3<float>& sum = bone_masses[bone].second_moment;
            sum = sum + outer(offset, offset) * (fit.importance[point] * fit.weight_cap[point] * weight);
        }
    }
    return bone_masses;
}

CpuCouplingMatrix build_coupling_matrix(const FitView& fit, size_t points, std::span<const uint8_t> fixed,
                                        float normal_weight, Threads& threads) {
    CpuCouplingMatrix result{centres(fit, points, fixed, true), {0}, {}};
    const Lists slots = Lists::collect(fit.bones, [&](const auto& add) {
        for (uint32_t slot = 0; slot < points * fit.skin_width; ++slot)
            if (fit.skin[slot].weight > 0) add(fit.skin[slot].bone, slot);
    });

    std::vector<std::vector<Coupling>> rows(fit.bones);
    std::vector<CouplingAccumulator> accumulators(threads.count());
    threads.run(fit.bones, [&](size_t bone, unsigned worker) {
        if (result.bone_masses[bone].mass == 0) return;
        rows[bone] = accumulators[worker].sum_row(fit, result.bone_masses, uint32_t(bone), slots[bone], normal_weight);
        set_inertia(result.bone_masses[bone], rows[bone].front());
    });

    for (const std::vector<Coupling>& row : rows) {
        result.couplings.insert(result.couplings.end(), row.begin(), row.end());
        result.coupling_starts.push_back(uint32_t(result.couplings.size()));
    }
    return result;
}

} // namespace bw::cpu
