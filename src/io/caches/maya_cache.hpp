#pragma once

#include "io/source.hpp"

namespace bw::io {

/// From its .xml, .mc or .mcx file. Each channel of positions is a part, with no faces.
Source open_maya_cache(const std::filesystem::path& file, const SourceOptions& options);

} // namespace bw::io
