#pragma once

#include "io/source.hpp"

namespace bw::io {

/// Every mesh of a glTF file, as its clips move it. The rest pose is the file with no clip playing.
Source open_gltf(const std::filesystem::path& file, const SourceOptions& options);

} // namespace bw::io
