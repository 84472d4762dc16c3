#include "cpu/couplings.hpp"

#include <numeric>
#include <utility>

#include <Eigen/Core>

#include "backend/pose_step.hpp"

namespace bw::cpu {
namespace {

/// Sums the masses of a bone's points, and their centre.
class MassSums {
public:
    void add(const FitView& fit, size_t point, float weight, float factor = 1) {
        const double mass = fit.importance[point] * fit.weight_cap[point] * weight * factor;
        moment_ += as<double>(fit.rest[point]) * mass;
        mass_ += mass;
    }

    [[nodiscard]] BoneMass bone_mass(bool is_fixed) const {
        return {as<float>(moment_ * ratio(1.0, mass_)), is_fixed ? 0 : float(mass_), {}, {}, {}};
    }

private:
    Vec3d moment_{};
    double mass_ = 0;
};

/// A sum, since a vector that is stored number by number and then loaded whole stalls the processor.
BW_INLINE Eigen::Vector4f to_vec4(const Vec3f& v, float fourth) {
    using Vector = Eigen::Vector4f;
    return Vector(1, 0, 0, 0) * v.x + Vector(0, 1, 0, 0) * v.y + Vector(0, 0, 1, 0) * v.z + Vector(0, 0, 0, fourth);
}

/// Sums the coupling matrix one row at a time, and reuses its memory from row to row.
class alignas(64) CouplingAccumulator {
public:
    /// Returns the bone's coupling with itself, and then those with the other free bones.
    std::vector<Coupling> sum_row(const FitView fit, std::span<const BoneMass> bone_masses,
                                  const Eigen::Vector4f* centres, uint32_t bone,
                                  std::span<const PointWeight> influences, float normal_weight) {
        sums_.resize(fit.bones, Eigen::Matrix4f::Zero());
        Eigen::Matrix4f* sums = sums_.data();
        coupled_bones_.clear();
        for (const auto [point, own_weight] : influences) {
            const float mass = fit.importance[point] * fit.weight_cap[point] * own_weight;
            const Eigen::Vector4f rest = to_vec4(fit.rest[point], 1), own = (rest - centres[bone]) * mass;
            const Eigen::Vector4f normal =
                normal_weight > 0 ? to_vec4(fit.rest_normals[point], 0) : Eigen::Vector4f::Zero();
            const Eigen::Matrix4f of_normal = normal * (mass * normal_weight) * normal.transpose();

            for (const auto [other, weight] : std::span(fit.skin + point * fit.skin_width, fit.skin_width)) {
                Eigen::Matrix4f& sum = sums[other];
                if (sum(3, 3) == 0 && mass * weight > 0) coupled_bones_.push_back(other);
                const Eigen::Vector4f from_centre = rest - centres[other];
                sum.col(0) += (of_normal.col(0) + own * from_centre.x()) * weight;
                sum.col(1) += (of_normal.col(1) + own * from_centre.y()) * weight;
                sum.col(2) += (of_normal.col(2) + own * from_centre.z()) * weight;
                sum.col(3) += own * weight;
            }
        }

        std::vector<Coupling> row{take(bone)};
        row.reserve(coupled_bones_.size());
        for (const uint32_t other : coupled_bones_)
            if (const Coupling coupling = take(other); other != bone && bone_masses[other].mass > 0)
                row.push_back(coupling);
        return row;
    }

private:
    Coupling take(uint32_t other) {
        Coupling coupling{{}, other};
        Eigen::Matrix4f::Map(coupling.sums[0]) = std::exchange(sums_[other], Eigen::Matrix4f::Zero());
        return coupling;
    }

    std::vector<Eigen::Matrix4f> sums_; ///< for each other bone; all zero between rows
    std::vector<uint32_t> coupled_bones_;
};

} // namespace

BoneInfluences::BoneInfluences(const Skin& skin, size_t bones) : starts(bones + 2) {
    for (const auto [bone, weight] : skin.slots) starts[bone + 2] += uint32_t(weight > 0);
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    items.resize(starts.back());
    for (uint32_t point = 0, points = uint32_t(skin.size()); point < points; ++point)
        for (const auto [bone, weight] : skin[point])
            if (weight > 0) items[starts[bone + 1]++] = {point, weight};
    starts.pop_back();
}

std::vector<BoneMass> rigid_bone_masses(const FitView& fit, size_t points, std::span<const uint8_t> fixed) {
    std::vector<MassSums> sums(fit.bones);
    for (size_t point = 0; point < points; ++point)
        for (const auto [bone, weight] : std::span(fit.skin + point * fit.skin_width, fit.skin_width))
            sums[bone].add(fit, point, weight);
    std::vector<BoneMass> bone_masses(fit.bones);
    for (size_t bone = 0; bone < fit.bones; ++bone) bone_masses[bone] = sums[bone].bone_mass(fixed[bone] != 0);
    for (size_t point = 0; point < points && fit.scalings != nullptr; ++point) {
        for (const auto [bone, weight] : std::span(fit.skin + point * fit.skin_width, fit.skin_width)) {
            const Vec3f offset = fit.rest[point] - bone_masses[bone].centre;
            Mat3<float>& sum = bone_masses[bone].second_moment;
            sum = sum + outer(offset, offset) * (fit.importance[point] * fit.weight_cap[point] * weight);
        }
    }
    return bone_masses;
}

CpuCouplingMatrix build_coupling_matrix(const FitView& fit, const BoneInfluences& influences,
                                        std::span<const uint8_t> fixed, float normal_weight, Threads& threads) {
    CpuCouplingMatrix result{std::vector<BoneMass>(fit.bones), {0}, {}};
    std::vector<Eigen::Vector4f> centres(fit.bones);
    threads.run(fit.bones, [&](size_t bone, unsigned) {
        MassSums sums;
        for (const auto [point, weight] : influences[bone]) sums.add(fit, point, weight, weight);
        result.bone_masses[bone] = sums.bone_mass(fixed[bone] != 0);
        centres[bone] = to_vec4(result.bone_masses[bone].centre, 0);
    });

    std::vector<std::vector<Coupling>> rows(fit.bones);
    std::vector<CouplingAccumulator> accumulators(threads.count());
    threads.run(fit.bones, [&](size_t bone, unsigned worker) {
        if (result.bone_masses[bone].mass == 0) return;
        rows[bone] = accumulators[worker].sum_row(fit, result.bone_masses, centres.data(), uint32_t(bone),
                                                  influences[bone], normal_weight);
        set_inertia(result.bone_masses[bone], rows[bone].front());
    });

    for (const std::vector<Coupling>& row : rows) {
        result.couplings.insert(result.couplings.end(), row.begin(), row.end());
        result.coupling_starts.push_back(uint32_t(result.couplings.size()));
    }
    return result;
}

} // namespace bw::cpu
