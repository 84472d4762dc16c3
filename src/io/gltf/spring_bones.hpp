// Writes a model's spring bones as the extension VRMC_springBone 1.0.
#pragma once

#include "bonewright/bonewright.h"
#include "io/gltf/json.hpp"

namespace bw::io {

/// Adds the springs in the model's driver table to the file's own, but for those on the nodes before `first_new_node`.
void add_spring_bones(Json& tree, const bw_model* model, size_t first_new_node);

} // namespace bw::io
