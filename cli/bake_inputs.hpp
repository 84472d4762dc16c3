// Adds a bake's other inputs to its problem. Errors name the file at fault.
#pragma once

#include "arguments.hpp"
#include "io/character.hpp"

namespace bw::cli {

void set_rig(bw_problem* problem, const io::Character& rig, size_t source_clips, const Arguments& arguments);
void set_warm_start(bw_problem* problem, const io::Character& warm_start, const io::Source& source,
                    const Arguments& arguments);

void set_pins_and_importance(bw_problem* problem, size_t vertices, const Arguments& arguments);

/// Returns the meshes, whose parts and materials the output needs.
std::vector<io::Source> add_target_meshes(bw_problem* problem, const Arguments& arguments);

} // namespace bw::cli
