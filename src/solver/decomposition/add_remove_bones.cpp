#include "solver/decomposition/add_remove_bones.hpp"

#include <algorithm>

#include "core/statistics.hpp"
#include "solver/decomposition/scale_axes.hpp"

namespace bw {
namespace {

/// The estimate of a bone's loss assumes that this many of the bones most like it stay.
constexpr size_t likely_replacements = 4;

/// No bone is spent on a point or a patch whose error is below this, in multiples of the input's rounding.
constexpr float least_error_for_bone = 16;

std::vector<double> bone_losses(const Alternation& alternation) {
    const Level& level = alternation.level();
    WeightStep step = alternation.weight_step(false);
    step.first_trial = 0;
    step.smoothness = 0;
    const std::vector<float> losses = level.fit->losses(step);
    const Skin& skin = level.fit->skin();
    std::vector<double> sums(alternation.bones());
    for (size_t slot = 0; slot < losses.size(); ++slot)
        sums[skin.slots[slot].bone] += double(level.sample.importance[slot / skin.width]) * losses[slot];
    std::fill_n(sums.begin(), level.given.bones(), INFINITY);
    return sums;
}

void remove_bones(Alternation& alternation, std::span<const uint8_t> kept, Skin skin) {
    Fit& fit = *alternation.level().fit;
    Poses poses = fit.poses();
    keep_bones(kept, skin, poses);
    fit.set_skin(std::move(skin));
    fit.set_poses(poses);
    alternation.set_bones(poses.bones());
}

/// The moments of a bone's skin in the rest pose, with each point weighted by its gap.
struct GapMoments {
    double sum = 0;
    Vec3d moment{};
    Mat3<double> spread{};

    [[nodiscard]] Vec3d centre() const { return moment * ratio(1.0, sum); }

    /// The principal axis, by repeated squaring of the covariance.
    [[nodiscard]] Vec3d direction() const {
        Mat3<double> m = spread - outer(moment, centre());
        for (int pass = 0; pass < 4; ++pass) m = m * m * ratio(1.0, dot(m, m));
        return std::max({m.x, m.y, m.z}, [](const Vec3d& a, const Vec3d& b) { return squared(a) < squared(b); });
    }
};

std::vector<GapMoments> gap_moments_of(const Alternation& alternation) {
    const Level& level = alternation.level();
    const Skin& skin = level.fit->skin();
    std::vector<GapMoments> bone_moments(alternation.bones());
    for (size_t point = 0; point < level.size(); ++point) {
        const float worst = alternation.gaps().worst[point];
        if (level.is_locked(point) || worst <= least_error_for_bone * level.exact_error) continue;
        const Vec3d place = as<double>(level.points.rest[point]);
        for (const auto [bone, weight] : skin[point]) {
            const double mass = double(weight * weight) * level.sample.importance[point] * worst / alternation.error();
            GapMoments& moments = bone_moments[bone];
            moments = {moments.sum + mass, moments.moment + place * mass, moments.spread + outer(place, place) * mass};
        }
    }
    return bone_moments;
}

/// Cuts the skins of up to `count` free bones in two, where the gaps are largest. Both halves keep the bone's poses, so
/// nothing moves until the next step. Returns how many.
size_t split_bones(Alternation& alternation, size_t count) {
    constexpr double least_split_fraction = 0.4; // of the worst bone's sum
    const Level& level = alternation.level();
    const std::vector<GapMoments> bone_moments = gap_moments_of(alternation);
    Skin skin = level.fit->skin();
    Poses poses = level.fit->poses();
    const double worst = std::ranges::max(bone_moments, {}, &GapMoments::sum).sum;

    std::vector<uint32_t> new_halves(bone_moments.size());
    std::vector<Vec3d> directions(bone_moments.size());
    for (const uint32_t bone : ranked(bone_moments.size(), [&](uint32_t b) { return -bone_moments[b].sum; })) {
        if (poses.bones() == bone_moments.size() + count || bone_moments[bone].sum <= least_split_fraction * worst)
            break;
        directions[bone] = bone_moments[bone].direction();
        if (poses.fixed[bone] != 0 || directions[bone] == Vec3d::zero()) continue;
        new_halves[bone] = uint32_t(poses.bones());
        poses.add(1, {level.bone_scale, poses.scalings[bone].axes});
        std::ranges::copy(poses[bone], poses[new_halves[bone]].begin());
    }
    if (poses.bones() == bone_moments.size()) return 0;

    for (size_t point = 0; point < level.size(); ++point)
        for (auto& [bone, weight] : skin[point])
            if (new_halves[bone] != 0 && !level.is_locked(point) &&
                dot(as<double>(level.points.rest[point]) - bone_moments[bone].centre(), directions[bone]) > 0)
                bone = new_halves[bone];
    level.fit->set_skin(std::move(skin));
    level.fit->set_poses(poses);
    alternation.set_bones(poses.bones());
    return poses.bones() - bone_moments.size();
}

} // namespace

std::vector<uint8_t> used_bones(const Skin& skin, size_t bones, size_t given) {
    std::vector<uint8_t> used = weighted_bones(skin, bones);
    std::fill_n(used.begin(), std::min(given, bones), 1);
    return used;
}

void keep_bones(std::span<const uint8_t> kept, Skin& skin, Poses& poses) {
    Poses fewer(size_t(std::ranges::count(kept, 1)), poses.frames);
    std::vector<uint32_t> numbers(kept.size());
    for (uint32_t bone = 0, next = 0; bone < kept.size(); ++bone) {
        if (kept[bone] == 0) continue;
        std::ranges::copy(poses[bone], fewer[next].begin());
        fewer.fixed[next] = poses.fixed[bone];
        fewer.scalings[next] = poses.scalings[bone];
        const auto [parent, position] = poses.joints[bone];
        if (parent >= 0 && kept[size_t(parent)] != 0) fewer.joints[next] = {int32_t(numbers[size_t(parent)]), position};
        numbers[bone] = next++;
    }
    poses = std::move(fewer);
    if (poses.bones() == kept.size()) return;
    for (Influence& slot : skin.slots) slot.bone = numbers[slot.bone];
}

void reuse_idle_bones(Alternation& alternation, size_t bones) {
    if (alternation.has_chains()) return;
    const Skin& skin = alternation.level().fit->skin();
    const std::vector<uint8_t> used = used_bones(skin, alternation.bones(), alternation.level().given.bones());
    if (std::ranges::count(used, 0) > 0) remove_bones(alternation, used, skin);
    if (alternation.bones() < bones && seed_bones(alternation, bones - alternation.bones()) > 0)
        alternation.solve_weights();
}

void prune_bones(Alternation& alternation, size_t count) {
    const std::vector<double> losses = bone_losses(alternation);
    const std::vector<uint32_t> cheapest = ranked(losses.size(), [&](uint32_t bone) { return losses[bone]; });
    std::vector<uint8_t> kept(losses.size(), 1), needed(losses.size());
    for (const uint32_t bone : std::span(cheapest).first(count)) {
        const std::span<const uint32_t> similar = alternation.similar_bones()[bone];
        const std::span<const uint32_t> replacements = similar.first(std::min(likely_replacements, similar.size()));
        if (needed[bone] != 0 ||
            std::ranges::any_of(replacements, [&](uint32_t replacement) { return kept[replacement] == 0; }))
            continue;
        kept[bone] = 0;
        for (const uint32_t replacement : replacements) needed[replacement] = 1;
    }

    Skin skin = alternation.level().fit->skin();
    WeightTally tally(kept.size());
    for (size_t point = 0; point < skin.size(); ++point) {
        for (Influence& slot : skin[point])
            if (kept[slot.bone] == 0) slot.bone = alternation.similar_bones()[slot.bone].front();
        tally.add(skin[point], 1);
        tally.take_into(skin[point]);
    }
    remove_bones(alternation, kept, std::move(skin));
}

void prune_needless_bones(Alternation& alternation) {
    const Level& level = alternation.level();
    while (alternation.bones() > 1 && std::ranges::min(bone_losses(alternation)) <= level.exact_error) {
        prune_bones(alternation, 1);
        alternation.solve_weights();
    }
}

size_t seed_bones(Alternation& alternation, size_t count) {
    const Level& level = alternation.level();
    const std::vector<float>& errors = alternation.gaps().error;
    const Lists& neighbours = level.sample.neighbours;
    std::vector<float> patch_errors(level.size());
    for (size_t point = 0; point < level.size(); ++point) {
        patch_errors[point] = level.sample.importance[point] * errors[point];
        for (const uint32_t other : neighbours[point])
            patch_errors[point] += level.sample.importance[other] * errors[other];
    }

    // A patch is a point and those of its neighbours that fit nearly as badly. Each old bone gives up one at most.
    Skin skin = level.fit->skin();
    std::vector<uint8_t> gave_patch(alternation.bones() + count);
    auto bones = uint32_t(alternation.bones());
    for (const uint32_t seed :
         ranked(level.size(), [&](uint32_t point) { return -patch_errors[point] * errors[point]; })) {
        if (bones == gave_patch.size() || errors[seed] <= least_error_for_bone * level.exact_error) break;
        if (level.is_locked(seed) || std::exchange(gave_patch[skin[seed][0].bone], 1) != 0) continue;
        const auto take = [&](uint32_t point) {
            if (level.is_locked(point)) return;
            std::ranges::fill(skin[point], Influence{});
            skin[point][0] = {bones, 1};
        };
        take(seed);
        for (const uint32_t other : neighbours[seed])
            if (errors[other] > 0.1F * errors[seed]) take(other);
        gave_patch[bones++] = 1;
    }
    const size_t added = bones - alternation.bones();
    if (added == 0) return 0;

    // Only the new bones are fitted; the old ones are held still meanwhile.
    Poses poses = level.fit->poses();
    std::ranges::fill(poses.fixed, 1);
    poses.add(added, {level.bone_scale});
    level.fit->set_skin(std::move(skin));
    level.fit->set_poses(poses);
    level.fit->fit_rigid(alternation.error());
    if (level.bone_scale == BoneScale::axes) choose_scale_axes(*level.fit, alternation.bones());
    poses = level.fit->poses();
    std::fill(std::ranges::copy(level.given.fixed, poses.fixed.begin()).out, poses.fixed.end(), 0);
    level.fit->set_poses(poses);
    alternation.set_bones(bones);
    return added;
}

bool relocate_bones(Alternation& alternation, size_t bones, const Progress& progress) {
    constexpr int settling_rounds = 4;
    const Snapshot before(alternation);
    if (seed_bones(alternation, (bones - alternation.level().given.bones()) / 6 + 1) == 0) return false;
    alternation.solve_weights();
    alternate(alternation, settling_rounds, progress);
    while (alternation.bones() > bones) {
        prune_bones(alternation, alternation.bones() - bones);
        alternation.solve_weights();
        alternate(alternation, 1, progress);
    }
    alternate(alternation, settling_rounds, progress);
    if (alternation.error() < before.error()) return true;
    alternation = before.restore();
    return false;
}

bool add_bones(Alternation& alternation, size_t bones, const Progress& progress) {
    constexpr int settling_rounds = 2;
    while (alternation.bones() < bones) {
        const size_t missing = bones - alternation.bones();
        if (split_bones(alternation, missing) == 0) {
            if (seed_bones(alternation, missing) == 0) return false;
            alternation.solve_weights();
        }
        alternate(alternation, alternation.bones() < bones ? settling_rounds : 1, progress);
    }
    return true;
}

} // namespace bw
