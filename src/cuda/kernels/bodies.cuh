// The sparse sums over each bone's points: the part of the poses' system that is the same on every frame.
#pragma once

#include "backend/pose_step.hpp"
#include "cuda/kernels/scene.cuh"

namespace bw::cuda {

struct Weighed {
    Vec3d sum;
    double mass;

    BW_DEVICE friend Weighed operator+(const Weighed& a, const Weighed& b) { return {a.sum + b.sum, a.mass + b.mass}; }
};

/// Lists the team's points that follow a bone, of which this member has `count`, and marks the bones that they follow.
BW_DEVICE void list_members(const WeighBones& task, size_t bone, uint32_t count, Team team) {
    const Scene& scene = task.scene;
    uint32_t* met = team.words();
    for (size_t word = team.rank(); word <= scene.bones / 32; word += Team::size) met[word] = 0;
    const Team::Share share = team.take(count, task.lists.used[0]);

    uint32_t at = share.first;
    for (size_t point = team.rank(); at < share.first + count; point += Team::size) {
        if (!(weight_of(scene, point, bone) > 0)) continue;
        task.lists.members[at++] = uint32_t(point);
        const Influence* slots = slots_of(scene, point);
        for (size_t k = 0; k < scene.skin_width; ++k)
            if (slots[k].weight > 0) atomicOr(&met[slots[k].bone / 32], 1U << slots[k].bone % 32);
    }
    team.wait();
    if (team.rank() != 0) return;
    task.lists.member_starts[bone] = share.start;
    task.lists.member_ends[bone] = share.end;
}

/// Gives a bone a coupling with each free one that is marked.
BW_DEVICE void list_couplings(const WeighBones& task, size_t bone, Team team) {
    const uint32_t* met = team.words();
    const auto coupled = [&](size_t other) {
        return (met[other / 32] >> other % 32 & 1U) != 0 && task.fixed[other] == 0;
    };
    uint32_t count = 0;
    for (size_t other = team.rank(); other < task.scene.bones; other += Team::size) count += uint32_t(coupled(other));
    const Team::Share share = team.take(count, task.lists.used[1]);

    uint32_t at = share.first;
    for (size_t other = team.rank(); other < task.scene.bones; other += Team::size)
        if (coupled(other)) task.lists.couplings[at++].other = uint32_t(other);
    if (team.rank() != 0) return;
    task.lists.coupling_starts[bone] = share.start;
    task.lists.coupling_ends[bone] = share.end;
}

BW_DEVICE void run(const WeighBones& task, Team team) {
    const Scene& scene = task.scene;
    const size_t bone = team.piece();
    const auto together = bool(task.lists.used);
    Weighed own{};
    uint32_t count = 0;
    for (size_t point = team.rank(); point < scene.points; point += Team::size) {
        const float weight = weight_of(scene, point, bone);
        if (!(weight > 0)) continue;
        const double mass = mass_of(scene, point) * weight * (together ? weight : 1);
        own = own + Weighed{as<double>(rest_of(scene, point)) * mass, mass};
        ++count;
    }
    const Weighed all = team.total(own);
    const float mass = task.fixed[bone] != 0 ? 0 : float(all.mass);
    if (team.rank() == 0) task.bodies[bone] = {as<float>(all.sum * ratio(1.0, all.mass)), mass, {}, {}};
    if (!together) return;
    list_members(task, bone, mass > 0 ? count : 0, team);
    list_couplings(task, bone, team);
}

/// Adds what one point gives to a bone's coupling with another.
BW_DEVICE void add_point(const SumCouplings& task, size_t point, size_t bone, Coupling& sum) {
    const Scene& scene = task.scene;
    const float share = mass_of(scene, point) * weight_of(scene, point, bone) * weight_of(scene, point, sum.other);
    if (share == 0) return;
    const Vec3f rest = rest_of(scene, point);
    const Vec3f a = rest - task.bodies[bone].centre, b = rest - task.bodies[sum.other].centre;
    const Vec3f n = task.normal_weight > 0 ? scene.rest_normals[point] : Vec3f::zero();
    const float own_arm[] = {a.x, a.y, a.z, 1}, other_arm[] = {b.x, b.y, b.z, 1}, normal[] = {n.x, n.y, n.z, 0};
    for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j)
            sum.sums[i][j] += share * (other_arm[i] * own_arm[j] + task.normal_weight * normal[i] * normal[j]);
}

BW_DEVICE void run(const SumCouplings& task, Team team) {
    const BoneLists& lists = task.lists;
    const size_t bone = team.piece() / SumCouplings::shares;
    for (size_t c = lists.coupling_starts[bone] + team.piece() % SumCouplings::shares; c < lists.coupling_ends[bone];
         c += SumCouplings::shares) {
        Coupling own{{}, lists.couplings[c].other};
        for (size_t at = lists.member_starts[bone] + team.rank(); at < lists.member_ends[bone]; at += Team::size)
            add_point(task, lists.members[at], bone, own);
        const Coupling all = team.merged(own, [](Coupling& sum, const Coupling& other) {
            for (int i = 0; i < 4; ++i)
                for (int j = 0; j < 4; ++j) sum.sums[i][j] += other.sums[i][j];
        });
        if (team.rank() != 0) continue;
        lists.couplings[c] = all;
        if (all.other == bone) set_inertia(task.bodies[bone], all);
    }
}

} // namespace bw::cuda
