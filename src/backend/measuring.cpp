#include "backend/measuring.hpp"

#include "core/statistics.hpp"

namespace bw {

void rank_gaps(std::span<float> gaps_mm, std::span<float> vertex_worst_mm, FrameFigures& frame) {
    for (size_t i = 0; i < gaps_mm.size(); ++i) vertex_worst_mm[i] = larger(vertex_worst_mm[i], gaps_mm[i]);
    frame.worst_vertex = uint32_t(std::ranges::max_element(gaps_mm) - gaps_mm.begin());
    frame.worst_mm = gaps_mm[frame.worst_vertex];
    frame.typical_mm = float(percentile(gaps_mm, typical_percent));
}

size_t measure_workers(size_t vertices, size_t threads) {
    constexpr size_t vertices_at_once = 6'000'000; // each takes 32 bytes
    return std::min(threads, std::max<size_t>(2, vertices_at_once / vertices));
}

} // namespace bw
