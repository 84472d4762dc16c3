#include "io/gltf/skin_repair.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace bw::io {

std::vector<std::string> repair_skin(std::span<bw_influence> skin, size_t influences, size_t joints) {
    constexpr float slightly = 0.1F; // of the vertex's other weights; a larger one is meant, and is left to be refused
    size_t unweighted = 0, negative = 0;
    float lowest = 0;
    for (size_t first = 0; first < skin.size(); first += influences) {
        const std::span slots = skin.subspan(first, influences);
        float above = 0, below = 0;
        for (const bw_influence& slot : slots) (slot.weight < 0 ? below : above) += slot.weight;
        if (below < 0 && -below <= std::max(slightly * above, 1e-6F)) {
            ++negative;
            for (bw_influence& slot : slots) {
                lowest = std::min(lowest, slot.weight);
                slot.weight = slot.weight > 0 ? slot.weight / above : 0;
            }
        }
        if (std::ranges::any_of(slots, [](const bw_influence& slot) { return slot.weight != 0; })) continue;
        ++unweighted;
        slots[0] = {slots[0].joint < joints ? slots[0].joint : 0, 1};
    }
    const auto vertices = [](size_t count) { return count == 1 ? "1 vertex has" : text(count, " vertices have"); };
    std::vector<std::string> changes;
    if (unweighted > 0)
        changes.push_back(
            text(vertices(unweighted), " no weight. Such a vertex follows the first joint that it names"));
    if (negative > 0)
        changes.push_back(text(vertices(negative), " a negative weight, down to ", lowest, ". It is taken as zero"));
    return changes;
}

} // namespace bw::io
