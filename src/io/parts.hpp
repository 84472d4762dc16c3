// Choosing among a source's meshes, and giving a cache of points its faces.
#pragma once

#include <string_view>

#include "io/source.hpp"

namespace bw::io {

/// With * for any run of characters, and ? for any one.
bool matches_pattern(std::string_view name, std::string_view pattern);

/// Whether any of the patterns matches it, or there are none.
bool is_selected(std::string_view name, std::span<const std::string> patterns);

/// Keeps the parts that a pattern names, or all if there is no pattern. Each pattern must name one.
void select_parts(Source& source, std::span<const std::string> patterns);

/// Gives the source the faces and parts of `mesh`. Where both name their parts alike, they go together by name.
void take_faces_from(Source& source, Source mesh, const SourceOptions& options);

} // namespace bw::io
