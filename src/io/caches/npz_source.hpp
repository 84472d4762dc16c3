#pragma once

#include "io/source.hpp"

namespace bw::io {

/// A vertex cache: `positions`, `triangles`, `fps`, and perhaps `rest`. With `rest` alone it is a mesh with no clip.
/// A face has `rest`, `shapes` (offsets from it) and perhaps their `names`.
Source open_npz(const std::filesystem::path& file, const SourceOptions& options);

} // namespace bw::io
