#include "cpu/candidates.hpp"

#include "backend/weight_step.hpp"

namespace bw::cpu {

Candidates choose_candidates(const Skin& skin, uint32_t point, std::span<const uint32_t> neighbours,
                             const WeightStep& step, WeightTally& tally) {
    if (neighbours.empty()) neighbours = {&point, 1};
    const float per_neighbour = 1 / float(neighbours.size());
    for (const uint32_t neighbour : neighbours) tally.add(skin[neighbour], per_neighbour);

    const std::span<const Influence> own = skin[point], neighbour_mean = tally.take();
    const auto trials = step.trial_bones != nullptr ? (*step.trial_bones)[own[0].bone] : std::span<const uint32_t>();
    return bw::choose_candidates({own.data(), own.size(), neighbour_mean.data(), neighbour_mean.size(), trials.data(),
                                  uint32_t(trials.size()), step.first_trial},
                                 step.influences, candidate_count(step.influences));
}

} // namespace bw::cpu
