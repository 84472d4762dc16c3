#pragma once

#include "solve/bake/baked.hpp"
#include "solve/bake/brief.hpp"

namespace bw {

/// Completes a bake's report from its gaps: the bones, the pins, whether the largest gap was met, and notes on these.
void sum_up_bake(const Brief& brief, const Baked& baked, Report& report);

} // namespace bw
