// Builds the part of the normal equations of backend/pose_step.hpp that is the same on every frame.
#pragma once

#include <span>
#include <vector>

#include "core/threads.hpp"
#include "cpu/kernels.hpp"

namespace bw::cpu {

/// Owns the arrays of a `CouplingMatrix`.
struct CpuCouplingMatrix {
    std::vector<BoneMass> bone_masses;
    std::vector<uint32_t> coupling_starts;
    std::vector<Coupling> couplings;
};

/// A skin turned round: each bone's points, rising.
struct BoneInfluences {
    std::vector<uint32_t> starts; ///< as in `Lists`
    std::vector<PointWeight> items;

    BoneInfluences(const Skin& skin, size_t bones);

    [[nodiscard]] std::span<const PointWeight> operator[](size_t bone) const {
        return {items.data() + starts[bone], items.data() + starts[bone + 1]};
    }
};

/// The centres and masses for bones that are fitted one by one. A point's mass goes with its weight.
std::vector<BoneMass> rigid_bone_masses(const FitView& fit, size_t points, std::span<const uint8_t> fixed);

/// The centres, masses, inertias and couplings for bones that are solved together. A point's mass goes with its squared
/// weight.
CpuCouplingMatrix build_coupling_matrix(const FitView& fit, const BoneInfluences& influences,
                                        std::span<const uint8_t> fixed, float normal_weight, Threads& threads);

} // namespace bw::cpu
