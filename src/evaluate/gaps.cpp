#include "evaluate/gaps.hpp"

#include <tuple>

#include "core/error.hpp"
#include "core/statistics.hpp"

namespace bw {

Gaps gaps_of(std::span<const FrameFigures> frames, std::vector<float> vertex_worst_mm,
             std::span<const ClipInfo> clips) {
    Gaps gaps;
    double squares = 0;
    for (uint32_t clip = 0; clip < clips.size(); ++clip) {
        for (size_t i = 0; i < clips[clip].frames; ++i) {
            const FrameFigures& frame = frames[gaps.frame_worst_mm.size()];
            const auto number = uint32_t(clips[clip].first_frame + i);
            if (!std::isfinite(frame.squares))
                refuse("result_not_finite", "{}frame {frame}: the result's vertices are not finite there",
                       clips.size() > 1 ? text("clip \"", clips[clip].name, "\", ") : "", number);
            if (gaps.frame_worst_mm.empty() || frame.worst_mm > gaps.worst_mm)
                std::tie(gaps.worst_mm, gaps.worst_clip, gaps.worst_frame, gaps.worst_vertex) =
                    std::tuple(frame.worst_mm, clip, number, frame.worst_vertex);
            gaps.frame_worst_mm.push_back(frame.worst_mm);
            gaps.frame_typical_mm.push_back(frame.typical_mm);
            squares += frame.squares;
        }
    }
    std::vector<float> typical = gaps.frame_typical_mm;
    gaps.typical_mm = percentile(typical, 50);
    gaps.rms_mm = std::sqrt(squares / double(frames.size() * vertex_worst_mm.size()));
    gaps.vertex_worst_mm = std::move(vertex_worst_mm);
    return gaps;
}

size_t count_worse_frames(std::span<const float> worst_mm, std::span<const float> baseline_worst_mm) {
    constexpr float rounding_mm = 0.005F; // a frame at rest has no gap either way, apart from rounding
    size_t count = 0;
    for (size_t frame = 0; frame < worst_mm.size(); ++frame)
        count += size_t(worst_mm[frame] > baseline_worst_mm[frame] + rounding_mm);
    return count;
}

size_t measure_workers(size_t vertices, size_t threads) {
    constexpr size_t vertices_at_once = 6'000'000; // each takes up to 32 bytes
    return std::min(threads, std::max<size_t>(2, vertices_at_once / vertices));
}

void GapAccumulator::rank_gaps(size_t frame, size_t worker) {
    std::vector<float>&gaps = gaps_mm_[worker], &worst = worst_mm_[worker];
    FrameFigures& figures = frames_[frame];
    for (size_t i = 0; i < gaps.size(); ++i) worst[i] = larger(worst[i], gaps[i]);
    figures.worst_vertex = uint32_t(std::ranges::max_element(gaps) - gaps.begin());
    figures.worst_mm = gaps[figures.worst_vertex];
    figures.typical_mm = float(percentile(gaps, typical_percent));
}

Gaps GapAccumulator::sum_up(std::span<const ClipInfo> clips) const {
    std::vector<float> worst = worst_mm_.front();
    for (const std::vector<float>& other : worst_mm_)
        std::ranges::transform(worst, other, worst.begin(), std::ranges::max);
    return gaps_of(frames_, std::move(worst), clips);
}

} // namespace bw
