#pragma once

#include <unordered_set>

#include "core/lists.hpp"
#include "core/threads.hpp"

namespace bw {

/// Makes `count` lists of neighbours in parallel. `visit(list, add)` calls `add(item)`; repeats, and the list's
/// own number, are left out.
template <class Visit> Lists gather_neighbours(size_t count, Threads& threads, const Visit& visit) {
    constexpr ptrdiff_t most_searched = 64; // a longer list keeps its items in a hash set too
    const size_t tile = count / 64 + 16;
    Lists lists{std::vector<uint32_t>(count + 1), {}};
    std::vector<std::vector<uint32_t>> parts((count + tile - 1) / tile);
    threads.tiles(count, tile, [&](size_t begin, size_t end, unsigned) {
        std::vector<uint32_t> items;
        items.reserve(6 * (end - begin));
        for (auto list = uint32_t(begin); list < end; ++list) {
            const auto first = ptrdiff_t(items.size());
            std::unordered_set<uint32_t> seen;
            visit(list, [&](uint32_t item) {
                if (item == list) return;
                if (seen.empty() && ptrdiff_t(items.size()) - first > most_searched)
                    seen.insert(items.begin() + first, items.end());
                if (seen.empty() ? std::find(items.begin() + first, items.end(), item) == items.end()
                                 : seen.insert(item).second)
                    items.push_back(item);
            });
            lists.starts[list + 1] = uint32_t(ptrdiff_t(items.size()) - first);
        }
        parts[begin / tile] = std::move(items);
    });

    std::partial_sum(lists.starts.begin(), lists.starts.end(), lists.starts.begin());
    lists.items.reserve(lists.starts.back());
    for (std::vector<uint32_t>& part : parts) {
        lists.items.insert(lists.items.end(), part.begin(), part.end());
        part = {};
    }
    return lists;
}

} // namespace bw
