// Corrective keys and their amounts, added to a user's glTF file as glb_editor.hpp describes.
#pragma once

#include <ostream>

#include "io/gltf_model.hpp"

namespace bw::io {

/// `corrected` is the character with more shapes.
void write_with_correctives(std::ostream& out, const GltfModel& character, const bw_model* corrected);

/// `driven` is the character with other clips. Each takes the place of the file's own of that name, or goes last.
void write_with_clips(std::ostream& out, const GltfModel& character, const bw_model* driven);

} // namespace bw::io
