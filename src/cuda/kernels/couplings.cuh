// Kernels that build the part of the normal equations of backend/pose_step.hpp that is the same on every frame.
#pragma once

#include "backend/pose_step.hpp"
#include "cuda/kernels/fit_view.cuh"

namespace bw::cuda {

struct MassSum {
    Vec3d sum;
    double mass;

    BW_DEVICE friend MassSum operator+(const MassSum& a, const MassSum& b) { return {a.sum + b.sum, a.mass + b.mass}; }
};

/// Lists the points that a bone influences, of which this thread found `count`. It also marks, in shared memory, every
/// bone that influences one of those points.
BW_DEVICE void list_points(const SumBoneMasses& task, size_t bone, uint32_t count, ThreadBlock block) {
    const FitView& fit = task.fit;
    uint32_t* coupled_bits = block.shared_words();
    for (size_t word = block.rank(); word <= fit.bones / 32; word += ThreadBlock::size) coupled_bits[word] = 0;
    const ThreadBlock::Allocation allocation = block.allocate(count, task.lists.used[0]);

    uint32_t at = allocation.first;
    for (size_t point = block.rank(); at < allocation.first + count; point += ThreadBlock::size) {
        if (!(weight_of(fit, point, bone) > 0)) continue;
        task.lists.points[at++] = uint32_t(point);
        const Influence* slots = influences_of(fit, point);
        for (size_t k = 0; k < fit.skin_width; ++k)
            if (slots[k].weight > 0) atomicOr(&coupled_bits[slots[k].bone / 32], 1U << slots[k].bone % 32);
    }
    block.sync();
    if (block.rank() != 0) return;
    task.lists.point_starts[bone] = allocation.start;
    task.lists.point_ends[bone] = allocation.end;
}

/// Gives a bone a coupling with each bone that `list_points` marked and that is not fixed.
BW_DEVICE void list_couplings(const SumBoneMasses& task, size_t bone, ThreadBlock block) {
    const uint32_t* coupled_bits = block.shared_words();
    const auto coupled = [&](size_t other) {
        return (coupled_bits[other / 32] >> other % 32 & 1U) != 0 && task.fixed[other] == 0;
    };
    uint32_t count = 0;
    for (size_t other = block.rank(); other < task.fit.bones; other += ThreadBlock::size)
        count += uint32_t(coupled(other));
    const ThreadBlock::Allocation allocation = block.allocate(count, task.lists.used[1]);

    uint32_t at = allocation.first;
    for (size_t other = block.rank(); other < task.fit.bones; other += ThreadBlock::size)
        if (coupled(other)) task.lists.couplings[at++].other = uint32_t(other);
    if (block.rank() != 0) return;
    task.lists.coupling_starts[bone] = allocation.start;
    task.lists.coupling_ends[bone] = allocation.end;
}

BW_DEVICE Mat3<float> second_moment_of(const FitView& fit, size_t bone, const Vec3f& centre, ThreadBlock block) {
    Mat3<float> sum = Mat3<float>::diagonal(0);
    for (size_t point = block.rank(); point < fit.points; point += ThreadBlock::size) {
        const Vec3f offset = rest_of(fit, point) - centre;
        sum = sum + outer(offset, offset) * (mass_of(fit, point) * weight_of(fit, point, bone));
    }
    return block.reduce_sum(sum);
}

BW_DEVICE void run(const SumBoneMasses& task, ThreadBlock block) {
    const FitView& fit = task.fit;
    const size_t bone = block.index();
    const auto with_couplings = bool(task.lists.used);
    MassSum own{};
    uint32_t count = 0;
    for (size_t point = block.rank(); point < fit.points; point += ThreadBlock::size) {
        const float weight = weight_of(fit, point, bone);
        if (!(weight > 0)) continue;
        const double mass = mass_of(fit, point) * weight * (with_couplings ? weight : 1);
        own = own + MassSum{as<double>(rest_of(fit, point)) * mass, mass};
        ++count;
    }
    const MassSum all = block.reduce_sum(own);
    const float mass = task.fixed[bone] != 0 ? 0 : float(all.mass);
    BoneMass bone_mass{as<float>(all.sum * ratio(1.0, all.mass)), mass, {}, {}, {}};
    if (fit.scalings && !with_couplings) bone_mass.second_moment = second_moment_of(fit, bone, bone_mass.centre, block);
    if (block.rank() == 0) task.bone_masses[bone] = bone_mass;
    if (!with_couplings) return;
    list_points(task, bone, mass > 0 ? count : 0, block);
    list_couplings(task, bone, block);
}

/// Adds what one point gives to a bone's coupling with another.
BW_DEVICE void add_point(const SumCouplings& task, size_t point, size_t bone, Coupling& sum) {
    const FitView& fit = task.fit;
    const float mass = mass_of(fit, point) * weight_of(fit, point, bone) * weight_of(fit, point, sum.other);
    if (mass == 0) return;
    const Vec3f rest = rest_of(fit, point);
    const Vec3f a = rest - task.bone_masses[bone].centre, b = rest - task.bone_masses[sum.other].centre;
    const Vec3f n = task.normal_weight > 0 ? fit.rest_normals[point] : Vec3f::zero();
    const float own_q[] = {a.x, a.y, a.z, 1}, other_q[] = {b.x, b.y, b.z, 1}, normal[] = {n.x, n.y, n.z, 0};
    for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j)
            sum.sums[i][j] += mass * (other_q[i] * own_q[j] + task.normal_weight * normal[i] * normal[j]);
}

BW_DEVICE void run(const SumCouplings& task, ThreadBlock block) {
    const BoneLists& lists = task.lists;
    const size_t bone = block.index() / SumCouplings::blocks_per_bone;
    for (size_t c = lists.coupling_starts[bone] + block.index() % SumCouplings::blocks_per_bone;
         c < lists.coupling_ends[bone]; c += SumCouplings::blocks_per_bone) {
        Coupling own{{}, lists.couplings[c].other};
        for (size_t at = lists.point_starts[bone] + block.rank(); at < lists.point_ends[bone]; at += ThreadBlock::size)
            add_point(task, lists.points[at], bone, own);
        const Coupling all = block.reduce(own, [](Coupling& sum, const Coupling& other) {
            for (int i = 0; i < 4; ++i)
                for (int j = 0; j < 4; ++j) sum.sums[i][j] += other.sums[i][j];
        });
        if (block.rank() != 0) continue;
        lists.couplings[c] = all;
        if (all.other == bone) set_inertia(task.bone_masses[bone], all);
    }
}

} // namespace bw::cuda
