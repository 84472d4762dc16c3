#include "solver/decomposition/local_weights.hpp"

namespace bw {

LocalWeights::LocalWeights(const Sample& sample, Skin by_place, size_t given, size_t bones, float pull)
    : sample_(sample), by_place_(std::move(by_place)), given_(given), bones_(bones), pull_(pull) {
    constexpr size_t near_bones = 12; // with 8, a skirt's gaps are a quarter larger
    Skin wider(by_place_.size(), near_bones);
    for (size_t point = 0; point < wider.size(); ++point) std::ranges::copy(by_place_[point], wider[point].begin());
    near_ = smoothed(std::move(wider));
}

void LocalWeights::prepare(const Level& level) const {
    const Skin& solved = level.fit->skin();
    Skin pulled(solved.size(), size_t(candidate_count(int(solved.width))));
    WeightTally tally(bones_);
    for (size_t point = 0; point < solved.size(); ++point) {
        const uint32_t region = sample_.region_of_point[level.sample.points[point]];
        for (const Influence& slot : solved[point])
            if (slot.bone < given_ || std::ranges::count(near_[region], slot.bone, &Influence::bone) > 0)
                tally.add({&slot, 1}, 1 - pull_);
        tally.add(by_place_[region], pull_);
        tally.take_into(pulled[point]);
    }
    level.fit->set_skin(std::move(pulled));
}

Skin LocalWeights::smoothed(Skin skin) const {
    constexpr size_t points_for_each_pass = 3, most_passes = 24; // of the points of one bone
    const size_t passes =
        std::min(most_passes, sample_.size() / std::max<size_t>(1, bones_ - given_) / points_for_each_pass);
    WeightTally tally(bones_);
    for (size_t pass = 0; pass < passes; ++pass) {
        const Skin before = skin;
        for (size_t point = 0; point < skin.size(); ++point) {
            if (by_place_[point][0].bone < given_ && by_place_[point][0].weight == 1) continue;
            tally.add(before[point], 1);
            for (const uint32_t other : sample_.neighbours[point]) tally.add(before[other], 1);
            tally.take_into(skin[point]);
        }
    }
    return skin;
}

} // namespace bw
