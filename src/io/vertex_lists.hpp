// Text files that list vertices, or give a value for each. Blanks and line ends separate their words; # begins a
// comment.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace bw::io {

/// Vertex numbers, and ranges such as 10-19, which commas may separate too. The result rises, with no repeats.
std::vector<uint32_t> read_vertex_list(const std::filesystem::path& file, size_t vertices);

/// A number for each vertex, in their order.
std::vector<float> read_vertex_values(const std::filesystem::path& file);

} // namespace bw::io
