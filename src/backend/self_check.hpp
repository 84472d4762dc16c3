#pragma once

#include "backend/accelerator.hpp"

namespace bw {

/// Runs the steps and a measure on a tiny problem, and throws `Unavailable` if the CPU finds other numbers.
void check_against(Backend& cpu, Accelerator& accelerator);

} // namespace bw
