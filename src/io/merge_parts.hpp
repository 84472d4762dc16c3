// Joins a source's meshes into one, so that an engine draws it with one call for each material.
#pragma once

#include "io/source.hpp"

namespace bw::io {

/// The one part is named after the source's file. No vertex or face changes its number.
void merge_parts(Source& source);

} // namespace bw::io
