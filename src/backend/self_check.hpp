#pragma once

#include "backend/accelerator.hpp"

namespace bw {

/// Runs the solver's steps and a measurement on a tiny problem, and throws `Unavailable` if the accelerator's results
/// differ from the CPU's.
void check_against(Backend& cpu, Accelerator& accelerator);

} // namespace bw
