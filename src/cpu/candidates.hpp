#pragma once

#include "backend/backend.hpp"
#include "cpu/kernels.hpp"

namespace bw::cpu {

/// A point's own bones, then its neighbours' by their mean weight, then some of `step.trial_bones`.
Candidates choose_candidates(const Skin& skin, uint32_t point, std::span<const uint32_t> neighbours,
                             const WeightStep& step, WeightTally& tally);

} // namespace bw::cpu
