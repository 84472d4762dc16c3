#include "evaluate/compare.hpp"

#include "core/bounds.hpp"
#include "evaluate/gaps.hpp"
#include "evaluate/measure.hpp"

namespace bw {
namespace {

/// Holds a few frames at a time, however they are given.
class FrameWindow {
public:
    FrameWindow(const Problem& problem, size_t length)
        : frames_(problem.frames()), vertices_(problem.vertices), held_(length) {}

    void fetch(size_t frame) {
        if (frames_[frame].positions != nullptr) return;
        held_[frame % held_.size()].resize(vertices_);
        frames_[frame].fetch(held_[frame % held_.size()].data());
    }

    std::span<const Vec3f> operator[](size_t frame) const {
        return {frames_[frame].positions != nullptr ? frames_[frame].positions : held_[frame % held_.size()].data(),
                vertices_};
    }

private:
    std::vector<Frame> frames_;
    size_t vertices_;
    std::vector<std::vector<Vec3f>> held_;
};

} // namespace

Report compare(const Problem& source, const Problem& played, Threads& threads, const Progress& progress) {
    source.require_frames();
    require(played.vertices == source.vertices, "vertex_count_mismatch",
            "the source has {vertices} vertices, but the result has {found}", source.vertices, played.vertices);
    require(played.clips.size() == source.clips.size(), "clip_count_mismatch",
            "the source has {clips} clips, but the result has {found}", source.clips.size(), played.clips.size());
    Report report;
    report.vertices = source.vertices;
    report.clips = clip_infos(source);
    size_t frames = 0;
    for (size_t clip = 0; clip < source.clips.size(); ++clip) {
        const size_t count = report.clips[clip].frames;
        require(played.clips[clip].frames.size() == count, "frame_count_mismatch",
                "clip \"{clip}\" has {frames} frames in the source, but {found} in the result", report.clips[clip].name,
                count, played.clips[clip].frames.size());
        frames += count;
    }

    const size_t workers = measure_workers(source.vertices, threads.count());
    FrameWindow source_frames(source, workers), played_frames(played, workers);
    GapAccumulator accumulator(frames, source.vertices, workers);
    std::vector<Box> boxes(frames);
    for (size_t first = 0; first < frames; first += workers) {
        progress.report(double(first) / double(frames));
        const size_t count = std::min(workers, frames - first);
        for (size_t frame = first; frame < first + count; ++frame) {
            source_frames.fetch(frame);
            played_frames.fetch(frame);
        }
        threads.run(count, [&](size_t worker, unsigned) {
            const size_t frame = first + worker;
            const std::span<const Vec3f> from = source_frames[frame], to = played_frames[frame];
            checked_box(from, "the source's " + source.describe(frame));
            boxes[frame] = checked_box(to, "the result's " + played.describe(frame));
            accumulator.add(frame, worker,
                            [&](size_t vertex) { return (to[vertex] - from[vertex]) * float(mm_per_unit); });
        });
    }
    report.gaps = accumulator.sum_up(report.clips);
    for (const Box& box : boxes) boxes[0] = {smaller(boxes[0].low, box.low), larger(boxes[0].high, box.high)};
    report.low = as<double>(boxes[0].low);
    report.high = as<double>(boxes[0].high);
    return report;
}

} // namespace bw
