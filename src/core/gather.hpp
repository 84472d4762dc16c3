#pragma once

#include <unordered_set>
#include <utility>

#include "core/large_array.hpp"
#include "core/lists.hpp"
#include "core/threads.hpp"

namespace bw {

/// As `Lists::collect`, on several threads: `visit(i, add)` is called twice for each `i` below `sources`. Each list has
/// its items in the order of those.
template <class Visit> Lists collect_in_parallel(size_t count, size_t sources, Threads& threads, const Visit& visit) {
    constexpr size_t least_sources = 2048;
    // Each part has a counter for each list, so there are few parts where the lists are many.
    const size_t parts =
        std::clamp<size_t>(std::min(sources / least_sources, 2 + sources / (count + 1)), 1, threads.count());
    std::vector<uint32_t> places = large_array<uint32_t>(parts * count, threads);
    const auto visit_all = [&](const auto& use) {
        threads.run(parts, [&](size_t part, unsigned) {
            uint32_t* own = places.data() + part * count;
            for (size_t i = sources * part / parts, end = sources * (part + 1) / parts; i < end; ++i)
                visit(uint32_t(i), [&](size_t list, uint32_t item) { use(own[list]++, item); });
        });
    };
    visit_all([](uint32_t, uint32_t) {});

    Lists lists{large_array<uint32_t>(count + 1, threads), {}};
    uint32_t total = 0;
    for (size_t list = 0; list < count; lists.starts[++list] = total)
        for (size_t part = 0; part < parts; ++part) total += std::exchange(places[part * count + list], total);
    lists.items = large_array<uint32_t>(total, threads);
    visit_all([&](uint32_t place, uint32_t item) { lists.items[place] = item; });
    return lists;
}

/// Makes `count` lists of neighbours in parallel. `visit(list, add)` calls `add(item)`; repeats, and the list's
/// own number, are left out.
template <class Visit> Lists gather_neighbours(size_t count, Threads& threads, const Visit& visit) {
    constexpr ptrdiff_t most_searched = 64; // a longer list keeps its items in a hash set too
    const size_t tile = count / 64 + 16;
    Lists lists{large_array<uint32_t>(count + 1, threads), {}};
    std::vector<std::vector<uint32_t>> parts((count + tile - 1) / tile);
    threads.tiles(count, tile, [&](size_t begin, size_t end, unsigned) {
        std::vector<uint32_t> items;
        items.reserve(6 * (end - begin));
        std::unordered_set<uint32_t> seen;
        for (auto list = uint32_t(begin); list < end; ++list) {
            const auto first = ptrdiff_t(items.size());
            if (!seen.empty()) seen = std::unordered_set<uint32_t>();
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
    lists.items = large_room<uint32_t>(lists.starts.back(), threads);
    for (std::vector<uint32_t>& part : parts) {
        lists.items.insert(lists.items.end(), part.begin(), part.end());
        part = {};
    }
    return lists;
}

} // namespace bw
