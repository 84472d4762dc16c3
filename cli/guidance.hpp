// Tells a problem what the command line says beyond its sources. Errors name the file at fault.
#pragma once

#include "arguments.hpp"
#include "io/gltf_model.hpp"

namespace bw::cli {

void set_rig(bw_problem* problem, const io::GltfModel& rig, size_t source_clips, const Arguments& arguments);
void set_start(bw_problem* problem, const io::GltfModel& start, const io::Source& source, const Arguments& arguments);

/// The importance, and the pins.
void set_vertices(bw_problem* problem, size_t vertices, const Arguments& arguments);

/// Returns them as they were opened.
std::vector<io::Source> add_targets(bw_problem* problem, const Arguments& arguments);

} // namespace bw::cli
