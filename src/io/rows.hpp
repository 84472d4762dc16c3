// Taking some of a mesh's vertices or faces.
#pragma once

#include "bonewright/bonewright.h"
#include "core/huge_pages.hpp"
#include "core/lists.hpp"

namespace bw::io {

/// Those rows of a table that is `width` items wide.
template <class Item>
std::vector<Item> gather_rows(std::span<const Item> table, std::span<const uint32_t> rows, size_t width) {
    std::vector<Item> gathered;
    reserve_huge(gathered, rows.size() * width);
    gathered.resize(rows.size() * width);
    for (size_t i = 0; i < rows.size(); ++i)
        for (size_t k = 0; k < width; ++k) gathered[i * width + k] = table[rows[i] * width + k];
    return gathered;
}

inline bw_faces view_of(const Lists& faces) {
    return {faces.items.data(), faces.items.size(), faces.starts.data(), faces.size()};
}

/// Appends `count` faces from `first` on, with `shift` added to their vertices. `from` must have its starts.
inline void append_faces(Lists& to, const bw_faces& from, size_t first, size_t count, int64_t shift) {
    const auto start_of = [&](size_t face) { return face < from.count ? from.starts[face] : from.corner_count; };
    const size_t first_corner = start_of(first), corners = start_of(first + count) - first_corner;
    const size_t old_corners = to.items.size(), old_starts = to.starts.size();
    if (old_corners == 0) reserve_huge(to.items, corners);
    to.items.resize(old_corners + corners);
    for (size_t i = 0; i < corners; ++i) to.items[old_corners + i] = uint32_t(from.corners[first_corner + i] + shift);
    to.starts.resize(old_starts + count);
    for (size_t i = 0; i < count; ++i)
        to.starts[old_starts + i] = uint32_t(old_corners + start_of(first + i + 1) - first_corner);
}

} // namespace bw::io
