// From each vertex's gap on each frame to the figures of a report.
#pragma once

#include <span>

#include "backend/measuring.hpp"
#include "evaluate/report.hpp"

namespace bw {

/// Sums up the figures of all frames. `frames` are those of the clips, one clip after another.
Gaps gaps_of(std::span<const FrameFigures> frames, std::vector<float> vertex_worst_mm, std::span<const ClipInfo> clips);

/// The frames whose worst gap is larger than the baseline's, by more than rounding.
size_t count_worse_frames(std::span<const float> worst_mm, std::span<const float> baseline_worst_mm);

/// For how many frames at once a `GapAccumulator` should have room.
size_t measure_workers(size_t vertices, size_t threads);

/// Takes frames in any order, from several workers at once.
class GapAccumulator {
public:
    GapAccumulator(size_t frames, size_t vertices, size_t workers)
        : frames_(frames), gaps_mm_(workers, std::vector<float>(vertices)), worst_mm_(gaps_mm_) {}

    /// `gap_mm(vertex)` is a vector.
    template <class Gap> void add(size_t frame, size_t worker, const Gap& gap_mm) {
        std::vector<float>& gaps = gaps_mm_[worker];
        double squares = 0;
        for (size_t vertex = 0; vertex < gaps.size(); ++vertex) {
            const float square = squared(gap_mm(vertex));
            squares += square;
            gaps[vertex] = std::sqrt(square);
        }
        frames_[frame].squares = squares;
        if (std::isfinite(squares)) rank_gaps(frame, worker);
    }

    [[nodiscard]] Gaps sum_up(std::span<const ClipInfo> clips) const;

private:
    /// Sets the frame's worst and typical gap, and raises each vertex's worst.
    void rank_gaps(size_t frame, size_t worker);

    std::vector<FrameFigures> frames_;
    std::vector<std::vector<float>> gaps_mm_, worst_mm_; ///< for each worker
};

} // namespace bw
