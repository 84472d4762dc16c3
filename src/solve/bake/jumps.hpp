#pragma once

#include "solve/bake/baked.hpp"
#include "solve/bake/brief.hpp"

namespace bw {

/// Notes each clip that is meant to repeat, by the options or by its given bones, and whose mesh jumps when it does.
void note_jumps(const Brief& brief, const Baked& baked, Report& report);

} // namespace bw
