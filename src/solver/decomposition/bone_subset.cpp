#include "solver/decomposition/bone_subset.hpp"

#include "core/statistics.hpp"
#include "solver/decomposition/add_remove_bones.hpp"
#include "solver/decomposition/outliers.hpp"

namespace bw {
namespace {

/// For each bone, how much the error would rise without it, with the points' weights solved first.
std::vector<double> losses_of_kept(Fit& fit, std::span<const uint8_t> kept, const WeightStep& step, Skin& solved) {
    fit.solve_weights(step);
    solved = on_all_bones(fit.skin(), kept);
    try_every_bone(fit, first_indices(solved.size()), size_t(std::ranges::count(kept, 1)));
    const std::vector<float> rises = fit.losses(step);
    const Skin tried = on_all_bones(fit.skin(), kept);
    std::vector<double> losses(kept.size());
    for (size_t slot = 0; slot < rises.size(); ++slot) losses[tried.slots[slot].bone] += rises[slot];
    return losses;
}

} // namespace

void set_kept_bones(Fit& fit, Skin skin, Poses poses, std::span<const uint8_t> kept) {
    const auto any_kept = uint32_t(std::ranges::find(kept, 1) - kept.begin());
    for (size_t point = 0; point < skin.size(); ++point) {
        const std::span<Influence> slots = skin[point];
        for (Influence& slot : slots)
            if (kept[slot.bone] == 0) slot = {any_kept, 0};
        sort_by_weight(slots);
        if (slots[0].weight == 0) slots[0].weight = 1;
        normalize(slots);
    }
    keep_bones(kept, skin, poses);
    const std::vector<uint32_t> points = first_indices(skin.size());
    fit.set_poses(poses);
    fit.set_skin(std::move(skin));
    try_every_bone(fit, points, poses.bones());
}

// Backward elimination. Bones that could stand in for each other all look cheap, so few go at a time.
std::vector<uint8_t> choose_bones(Fit& fit, Skin skin, const Poses& poses, size_t given, size_t count,
                                  WeightStep step) {
    constexpr size_t bones_for_each_dropped = 24;
    step.smoothness = step.tail_weight = 0;
    std::vector<uint8_t> kept(poses.bones(), 1);
    for (size_t left = poses.bones() - given; left > count;) {
        set_kept_bones(fit, skin, poses, kept);
        const std::vector<double> losses = losses_of_kept(fit, kept, step, skin);
        const size_t fewer = std::max(count, left - 1 - left / bones_for_each_dropped);
        for (const uint32_t bone : ranked(kept.size(), [&](uint32_t b) { return losses[b]; }))
            if (left > fewer && bone >= given && std::exchange(kept[bone], 0) != 0) --left;
    }
    return kept;
}

Skin on_all_bones(Skin skin, std::span<const uint8_t> kept) {
    std::vector<uint32_t> bones = first_indices(kept.size());
    std::erase_if(bones, [&](uint32_t bone) { return kept[bone] == 0; });
    for (Influence& slot : skin.slots) slot.bone = bones[slot.bone];
    return skin;
}

} // namespace bw
