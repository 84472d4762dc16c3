#pragma once

#include "backend/backend.hpp"

namespace bw::cpu {

/// Gives the result of `choose_candidates` in backend/weight_step.hpp. That searches and sorts short lists, which a CPU
/// mispredicts; this looks each bone up in a table.
class CandidateChooser {
public:
    void make_room(size_t bones);

    void choose(const Skin& skin, uint32_t point, std::span<const uint32_t> neighbours, const WeightStep& step,
                Candidates& candidates);

private:
    // These two have an entry for each bone, and a last one for slots with no weight.
    std::vector<float> means_;       ///< of the neighbours' weights; all zero between calls
    std::vector<uint32_t> taken_at_; ///< the latest call in which it was a candidate
    std::vector<Influence> around_;  ///< the neighbours' bones
    uint32_t calls_ = 0;
};

} // namespace bw::cpu
