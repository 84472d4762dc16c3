#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace bw {

/// The numbers below `count`, rising.
inline std::vector<uint32_t> first_indices(size_t count) {
    std::vector<uint32_t> indices(count);
    std::iota(indices.begin(), indices.end(), 0U);
    return indices;
}

/// For each number below `count`, whether it is among the indices.
inline std::vector<uint8_t> flags_for(std::span<const uint32_t> indices, size_t count) {
    std::vector<uint8_t> flags(count);
    for (const uint32_t index : indices) flags[index] = 1;
    return flags;
}

/// Many short lists of indices in one array: a mesh's faces, each point's neighbours.
struct Lists {
    std::vector<uint32_t> starts{0}; ///< list `i` is `items[starts[i]]` up to `items[starts[i + 1]]`
    std::vector<uint32_t> items;

    [[nodiscard]] size_t size() const { return starts.size() - 1; }
    [[nodiscard]] std::span<const uint32_t> operator[](size_t i) const {
        return {items.data() + starts[i], items.data() + starts[i + 1]};
    }

    /// Ends the list that is being added to `items`.
    void close_list() { starts.push_back(uint32_t(items.size())); }

    /// Makes `count` lists. `visit(add)` is called twice, and must call `add(list, item)` alike both times.
    template <class Visit> static Lists collect(size_t count, const Visit& visit) {
        Lists lists;
        lists.starts.assign(count + 2, 0);
        visit([&](size_t list, uint32_t) { ++lists.starts[list + 2]; });
        std::partial_sum(lists.starts.begin(), lists.starts.end(), lists.starts.begin());
        lists.items.resize(lists.starts.back());
        visit([&](size_t list, uint32_t item) { lists.items[lists.starts[list + 1]++] = item; });
        lists.starts.pop_back();
        return lists;
    }

    /// For each of `count` labels, the indices that have it.
    static Lists by_label(std::span<const uint32_t> labels, size_t count) {
        return collect(count, [&](const auto& add) {
            for (uint32_t i = 0; i < labels.size(); ++i) add(labels[i], i);
        });
    }

    /// Keeps the first of equal items in each list. All items are below `limit`.
    void drop_repeats(size_t limit) {
        std::vector<uint32_t> last_list(limit, UINT32_MAX);
        uint32_t kept = 0;
        for (uint32_t list = 0, at = 0; list < size(); ++list) {
            for (; at < starts[list + 1]; ++at) {
                const uint32_t item = items[at];
                items[kept] = item;
                kept += uint32_t(last_list[item] != list);
                last_list[item] = list;
            }
            starts[list + 1] = kept;
        }
        items.resize(kept);
    }

    /// The same, and makes each list rise.
    void sort_each(size_t limit) {
        drop_repeats(limit);
        for (size_t list = 0; list < size(); ++list)
            std::sort(items.begin() + starts[list], items.begin() + starts[list + 1]);
    }
};

} // namespace bw
