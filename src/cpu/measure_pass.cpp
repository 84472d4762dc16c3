// The pass that measures a result. It takes the frames a run at a time, and on each run the mesh a tile at a time. The
// tiles depend on the mesh alone, and their sums are added in order, so the figures are the same on any threads.
#include "core/large_array.hpp"
#include "cpu/cpu_passes.hpp"
#include "cpu/edge_lengths.hpp"
#include "cpu/tile_measurer.hpp"

namespace bw::cpu {
namespace {

constexpr size_t tiles_per_thread = 32; // between reports of progress

MeshTile tile_of(std::vector<uint32_t> vertices) {
    const size_t count = vertices.size();
    return {std::move(vertices), count, {}, 0, {}};
}

/// The lanes after the last frame repeat it, which changes no least or greatest value.
std::vector<FrameBlock> blocks_of(std::span<const Vec3f* const> frames, size_t vertices, size_t lanes) {
    std::vector<FrameBlock> blocks((frames.size() + lanes - 1) / lanes, FrameBlock{{}, vertices});
    for (size_t i = 0; i < blocks.size() * lanes; ++i)
        blocks[i / lanes].positions[i % lanes] = frames[std::min(i, frames.size() - 1)];
    return blocks;
}

void add_tile(const FrameFigures& tile, FrameFigures& frame) {
    frame.add(tile);
    if (tile.worst_mm < frame.worst_mm || (tile.worst_mm == frame.worst_mm && tile.worst_vertex > frame.worst_vertex))
        return;
    frame.worst_mm = tile.worst_mm;
    frame.worst_vertex = tile.worst_vertex;
}

class MeasurePass {
public:
    MeasurePass(const Frames& frames, const MeasureRequest& request, const Kernels& kernels, Threads& threads)
        : request_(request), threads_(threads), frames_(frames.size()), vertices_(frames.vertices()),
          bind_mesh_(bind_positions(request.result, joined_)), tiles_(bind_mesh_, request.faces, threads),
          sample_(tile_of(threshold_sample(vertices_))), lanes_(kernels.lanes) {
        for (const Playback* playback : {&request.result, request.baseline}) {
            if (playback == nullptr) continue;
            models_.emplace_back(*playback, lanes_);
            measured_.push_back({std::vector<FrameFigures>(frames_), large_array<float>(vertices_, threads)});
        }
        if (request.source != nullptr) source_.emplace(*request.source, lanes_);
        if (request.faces != nullptr && request.faces->size() > 0) edges_.emplace(*request.faces, threads);
        while (workers_.size() < threads.count()) workers_.push_back({TileMeasurer(kernels), {}, {}});
    }

    /// Measures some frames from `first` on. Their `positions` are not needed if the source is played.
    void measure(size_t first, size_t count, std::span<const Vec3f* const> positions, const Progress& progress) {
        for (size_t done = 0; done < count; done += frames_per_run(vertices_)) {
            const size_t frames = std::min(frames_per_run(vertices_), count - done), from = first + done;
            for (PackedPlayback& model : models_) model.pose(from, frames, threads_);
            if (source_) source_->pose(from, frames, threads_);
            const std::vector<FrameBlock> blocks =
                blocks_of(source_ ? positions : positions.subspan(done, frames), vertices_, lanes_);
            measure_run({frames, blocks, source_ ? &*source_ : nullptr, models_}, from,
                        progress.part(double(from) / double(frames_), double(from + frames) / double(frames_)));
        }
    }

    Measurements finish() && {
        workers_.clear();
        measured_.resize(2);
        return {std::move(measured_[0]), std::move(measured_[1]),
                edges_ ? std::move(*edges_).rest_stretch(request_.rest, bind_mesh_) : 1};
    }

private:
    struct alignas(64) Worker {
        TileMeasurer measurer;
        MeshTile tile;
        std::vector<LargestGaps> largest; ///< for each row
    };

    void measure_run(const MeasuredRun& run, size_t first_frame, const Progress& progress) {
        std::vector<float> thresholds = sample_thresholds(run);
        for (std::atomic<bool> is_pending = true; is_pending.exchange(false);) { // seldom more than once
            std::vector<FrameFigures> rows = measure_tiles(run, thresholds, progress);
            threads_.each(rows.size(), 4, [&](size_t row) {
                LargestGaps all = workers_[0].largest[row];
                for (const Worker& worker : std::span(workers_).subspan(1)) all.add(worker.largest[row]);
                const std::optional<float> typical = std::isfinite(rows[row].squares) ? all.typical(vertices_) : 0;
                rows[row].typical_mm = typical.value_or(0);
                measured_[row / run.frames].frames[first_frame + row % run.frames] = rows[row];
                if (typical) return;
                thresholds[row] = LargestGaps::no_threshold;
                is_pending = true;
            });
        }
    }

    std::vector<float> sample_thresholds(const MeasuredRun& run) {
        std::vector<float> thresholds(run.rows(), LargestGaps::no_threshold);
        if (sample_.vertices.empty()) return thresholds;
        std::vector<FrameFigures> unused(run.rows());
        std::vector<LargestGaps>& gaps = workers_[0].largest;
        gaps.resize(run.rows());
        for (LargestGaps& row : gaps) row.reset(LargestGaps::no_threshold);
        workers_[0].measurer.measure(sample_, run, unused, gaps);
        threads_.each(gaps.size(), 4, [&](size_t row) { thresholds[row] = gaps[row].threshold_for_all(); });
        return thresholds;
    }

    /// Returns each row's figures, and leaves its largest gaps with the workers.
    std::vector<FrameFigures> measure_tiles(const MeasuredRun& run, std::span<const float> thresholds,
                                            const Progress& progress) {
        for (Worker& worker : workers_) {
            worker.largest.resize(run.rows());
            for (size_t row = 0; row < run.rows(); ++row) worker.largest[row].reset(thresholds[row]);
        }
        const size_t at_once = std::min(tiles_.size(), tiles_per_thread * workers_.size());
        std::vector<FrameFigures> rows(run.rows());
        of_tiles_.resize(at_once * run.rows());
        for (size_t first = 0; first < tiles_.size(); first += at_once) {
            progress.report(double(first) / double(tiles_.size()));
            const size_t count = std::min(at_once, tiles_.size() - first);
            threads_.run(count, [&](size_t i, unsigned worker) {
                measure_tile(first + i, run, std::span(of_tiles_).subspan(i * run.rows(), run.rows()),
                             workers_[worker]);
            });
            threads_.tiles(rows.size(), 16, [&](size_t begin, size_t end, unsigned) {
                for (size_t i = 0; i < count; ++i)
                    for (size_t row = begin; row < end; ++row) add_tile(of_tiles_[i * run.rows() + row], rows[row]);
            });
        }
        return rows;
    }

    void measure_tile(size_t index, const MeasuredRun& run, std::span<FrameFigures> figures, Worker& worker) {
        tiles_.get(index, worker.tile);
        worker.measurer.measure(worker.tile, run, figures, worker.largest);
        for (size_t model = 0; model < models_.size(); ++model)
            worker.measurer.raise_worst(worker.tile, model, measured_[model].vertex_worst_mm);
        if (edges_) edges_->widen(worker.tile, worker.measurer.side_ranges(), lanes_);
    }

    const MeasureRequest& request_;
    Threads& threads_;
    size_t frames_, vertices_;
    std::vector<Vec3f> joined_;
    std::span<const Vec3f> bind_mesh_;
    MeshTiles tiles_;
    MeshTile sample_;
    size_t lanes_;

    std::vector<PackedPlayback> models_; ///< the result, and then any baseline
    std::optional<PackedPlayback> source_;
    std::vector<Worker> workers_;
    std::vector<FrameFigures> of_tiles_;
    std::vector<Measured> measured_; ///< for each model
    std::optional<EdgeLengths> edges_;
};

} // namespace

Measurements CpuPasses::measure(Frames& frames, const MeasureRequest& request, const Progress& progress) {
    MeasurePass pass(frames, request, kernels_, threads_);
    if (request.source != nullptr) pass.measure(0, frames.size(), {}, progress);
    else
        frames.for_each_group([&](const FrameGroup& group) {
            pass.measure(group.first, group.positions.size(), group.positions, progress);
        });
    return std::move(pass).finish();
}

} // namespace bw::cpu
