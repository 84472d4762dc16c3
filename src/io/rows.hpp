// Taking some of a mesh's vertices or faces.
#pragma once

#include "bonewright/bonewright.h"
#include "core/lists.hpp"

namespace bw::io {

/// Those rows of a table that is `width` items wide.
template <class Item>
std::vector<Item> gather_rows(std::span<const Item> table, std::span<const uint32_t> rows, size_t width) {
    std::vector<Item> gathered;
    gathered.reserve(rows.size() * width);
    for (const size_t row : rows)
        for (const Item& item : table.subspan(row * width, width)) gathered.push_back(item);
    return gathered;
}

inline bw_faces view_of(const Lists& faces) {
    return {faces.items.data(), faces.items.size(), faces.starts.data(), faces.size()};
}

/// Appends `count` faces from `first` on, with `shift` added to their vertices. `from` must have its starts.
inline void append_faces(Lists& to, const bw_faces& from, size_t first, size_t count, int64_t shift) {
    for (size_t face = first; face < first + count; ++face) {
        const size_t end = face + 1 < from.count ? from.starts[face + 1] : from.corner_count;
        for (size_t corner = from.starts[face]; corner < end; ++corner)
            to.items.push_back(uint32_t(from.corners[corner] + shift));
        to.close_list();
    }
}

} // namespace bw::io
