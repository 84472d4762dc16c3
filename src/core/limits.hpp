// The largest input that is taken. Readers check a file's claims against these before they take memory for it.
#pragma once

#include <cstddef>

namespace bw {

constexpr size_t most_frames = 1'000'000;
constexpr size_t most_vertices = 200'000'000;
constexpr size_t most_corners = 2'000'000'000;

} // namespace bw
