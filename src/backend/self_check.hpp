#pragma once

#include "backend/backend.hpp"

namespace bw {

/// What decides which kernels a job runs, and in which of their variants.
struct JobShape {
    size_t bones = 16;
    int influences = 4; ///< zero for a job that only measures
    size_t detail_keys = 0;
};

/// Runs every step and pass of such a job on a tiny problem, and throws `Unavailable` if the card's results differ from
/// the CPU's.
void check_against(Backend& cpu, Backend& card, const JobShape& job);

} // namespace bw
