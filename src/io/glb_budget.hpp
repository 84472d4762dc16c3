// Engine Budget's changes to a user's glTF file.
#pragma once

#include <ostream>

#include "io/gltf_model.hpp"

namespace bw::io {

/// `refitted` is the character with other weights, and perhaps with helper bones.
void write_with_weights(std::ostream& out, const GltfModel& character, const bw_model* refitted);

} // namespace bw::io
