// A caller's arrays, copied and checked.
#pragma once

#include "boundary.hpp"

namespace bw::capi {

/// Refuses any that is not finite.
std::vector<Vec3f> read_vectors(const bw_vectors* given, size_t vertices, const char* what);
std::vector<std::string> read_names(const char* const* names, size_t count, const char* what);

} // namespace bw::capi
