#pragma once

#include <ostream>

#include "io/character.hpp"

namespace bw::io {

/// A character that came from a file is written as that file with the model's changes. The file's JSON is edited and
/// its buffer is appended to, so that all else stays as it is. Buffers and images that were files of their own move
/// into the .glb.
void write_glb(std::ostream& out, const Character& character);

} // namespace bw::io
