// PC2 and MDD: a short header, and then each frame's positions. They have no faces.
#pragma once

#include "io/source.hpp"

namespace bw::io {

Source open_pc2(const std::filesystem::path& file, const SourceOptions& options);
Source open_mdd(const std::filesystem::path& file, const SourceOptions& options);

} // namespace bw::io
