#include "geometry/nearest_paths.hpp"

#include "core/statistics.hpp"

namespace bw {

std::vector<uint32_t> nearest_paths(std::span<const ShortPath> source, std::span<const ShortPath> result,
                                    Threads& threads, const Progress& progress) {
    const std::vector<uint32_t> sorted = ranked(source.size(), [&](uint32_t v) { return source[v].place(); });
    std::vector<float> places(sorted.size());
    std::ranges::transform(sorted, places.begin(), [&](uint32_t v) { return source[v].place(); });

    std::vector<uint32_t> nearest(result.size());
    for (size_t first = 0, batch = 4096; first < result.size(); first += batch) {
        progress.check();
        threads.each(std::min(batch, result.size() - first), 64, [&](size_t in_batch) {
            const size_t vertex = first + in_batch;
            const float place = result[vertex].place();
            nearest[vertex] = uint32_t(vertex % source.size());
            float least = result[vertex].squared_distance(source[nearest[vertex]]);
            const auto tried = [&](size_t i) { // false once there can be no nearer one on that side
                if (i >= places.size() || !((places[i] - place) * (places[i] - place) < least)) return false;
                if (const float distance = result[vertex].squared_distance(source[sorted[i]]); distance < least) {
                    least = distance;
                    nearest[vertex] = sorted[i];
                }
                return true;
            };
            const auto middle = size_t(std::ranges::lower_bound(places, place) - places.begin());
            for (size_t step = 0; int(tried(middle + step)) + int(tried(middle - step - 1)) > 0;) ++step;
        });
    }
    return nearest;
}

} // namespace bw
