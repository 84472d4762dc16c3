#include "cpu/candidates.hpp"

#include <bit>
#include <utility>

#include "model/influences.hpp"

namespace bw::cpu {

void CandidateChooser::make_room(size_t bones) {
    constexpr size_t spare = 16; // so that no other thread's memory shares a cache line with the busy entries
    means_.resize(bones + spare);
    taken_at_.resize(bones + spare);
    around_.resize(bones + spare);
}

void CandidateChooser::choose(const Skin& skin, uint32_t point, std::span<const uint32_t> neighbours,
                              const WeightStep& step, Candidates& candidates) {
    const auto limit = size_t(candidate_count(step.influences));
    const auto no_bone = uint32_t(means_.size() - 1), call = ++calls_;
    float* means = means_.data();
    uint32_t* taken_at = taken_at_.data();
    Influence* around = around_.data();
    if (neighbours.empty()) neighbours = {&point, 1};

    const float per_neighbour = 1 / float(neighbours.size());
    size_t touched = 0;
    for (const uint32_t neighbour : neighbours) {
        for (const auto [bone, weight] : skin[neighbour]) {
            const float added = weight * per_neighbour, before = means[bone];
            around[touched].bone = bone;
            touched += size_t(std::bit_cast<uint32_t>(before) == 0) & size_t(std::bit_cast<int32_t>(added) > 0);
            means[bone] = before + added;
        }
    }

    std::ranges::fill(candidates.bones, 0);
    std::ranges::fill(candidates.weights, 0.0F);
    std::ranges::fill(candidates.prior, 0.0F);
    size_t count = 0;
    const std::span<const Influence> own = skin[point];
    for (size_t k = 0; k < std::min(own.size(), limit); ++k) {
        const bool is_used = own[k].weight > 0;
        const uint32_t entry = is_used ? own[k].bone : no_bone;
        candidates.bones[k] = own[k].bone * uint32_t(is_used);
        candidates.weights[k] = own[k].weight;
        candidates.prior[k] = std::exchange(means[entry], 0.0F);
        taken_at[entry] = call;
        count += size_t(is_used);
    }
    candidates.own = std::min(int(count), step.influences);

    size_t others = 0;
    for (size_t i = 0; i < touched; ++i) {
        const uint32_t bone = around[i].bone;
        around[others] = {bone, std::exchange(means[bone], 0.0F)};
        others += size_t(taken_at[bone] != call);
    }
    sort_by_weight(around, others);
    for (const auto [bone, mean] : std::span(around, std::min(others, limit - count))) {
        candidates.bones[count] = bone;
        candidates.prior[count++] = mean;
        taken_at[bone] = call;
    }

    const auto trials = step.trial_bones != nullptr ? (*step.trial_bones)[own[0].bone] : std::span<const uint32_t>();
    size_t next = trials.empty() ? 0 : step.first_trial % uint32_t(trials.size());
    for (size_t i = 0; i < trials.size() && count < limit; ++i, next = next + 1 < trials.size() ? next + 1 : 0) {
        candidates.bones[count] = trials[next];
        count += size_t(std::exchange(taken_at[trials[next]], call) != call);
    }
    candidates.count = int(count);
}

} // namespace bw::cpu
