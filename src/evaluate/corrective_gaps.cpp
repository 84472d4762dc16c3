#include "evaluate/corrective_gaps.hpp"

#include "core/subsampling.hpp"
#include "evaluate/gaps.hpp"
#include "evaluate/record_preview.hpp"

namespace bw {
namespace {

/// The gaps of some vertices, with the shape keys and without.
struct Comparison {
    std::vector<uint32_t> vertices;
    GapAccumulator before, after;

    Comparison(std::vector<uint32_t> measured, size_t frames, size_t workers)
        : vertices(std::move(measured)), before(frames, vertices.size(), workers),
          after(frames, vertices.size(), workers) {}

    [[nodiscard]] Gaps sum_up(const GapAccumulator& accumulator, std::span<const ClipInfo> clips,
                              size_t all_vertices) const {
        Gaps gaps = accumulator.sum_up(clips);
        gaps.worst_vertex = vertices[gaps.worst_vertex];
        std::vector<float> worst(all_vertices);
        for (size_t i = 0; i < vertices.size(); ++i) worst[vertices[i]] = gaps.vertex_worst_mm[i];
        gaps.vertex_worst_mm = std::move(worst);
        return gaps;
    }
};

std::vector<uint32_t> moved_vertices(const WeldedMesh& body, std::span<const Corrective> correctives) {
    const std::vector<uint8_t> moves = moved_points(correctives, body.size());
    std::vector<uint32_t> vertices = first_indices(body.vertices());
    std::erase_if(vertices, [&](uint32_t vertex) { return moves[body.point_of_vertex[vertex]] == 0; });
    return vertices;
}

} // namespace

CorrectiveGaps measure_correctives(const FitTask& task, const Reference& reference,
                                   std::span<const Corrective> correctives, double unit_mm, const Progress& progress) {
    const WeldedMesh& body = task.body;
    const TrainingSet& training = task.training;
    const size_t workers = Reference::workers(body.size(), task.threads.count());
    std::vector<Comparison> comparisons{{first_indices(body.vertices()), training.frames(), workers}};
    if (std::vector<uint32_t> moved = moved_vertices(body, correctives); !moved.empty())
        comparisons.emplace_back(std::move(moved), training.frames(), workers);

    std::vector<FrameFigures> bounds(workers);
    std::vector<size_t> active(training.frames());
    reference.for_each(first_indices(training.frames()), progress, [&](const ReferencePose& posed, size_t worker) {
        const std::vector<Vec3f> moves = corrective_moves(training, correctives, posed);
        for (Comparison& comparison : comparisons) {
            const auto point = [&](size_t i) { return body.point_of_vertex[comparison.vertices[i]]; };
            comparison.before.add(posed.pose, worker, [&](size_t i) { return posed.gaps[point(i)] * float(unit_mm); });
            comparison.after.add(posed.pose, worker,
                                 [&](size_t i) { return (posed.gaps[point(i)] - moves[point(i)]) * float(unit_mm); });
        }
        const std::vector<SwingTwist> angles = training.angles_in(posed.model_pose);
        for (const Corrective& one : correctives)
            active[posed.pose] += size_t(one.driver.amount(angles[one.driver.joint]) > 0);
        FrameFigures box;
        for (size_t point = 0; point < moves.size(); ++point) {
            const Vec3d place = posed.skinner.origin() + as<double>(posed.plain[point] + moves[point]);
            box.low = smaller(box.low, place);
            box.high = larger(box.high, place);
        }
        bounds[worker].add(box);
    });

    for (const FrameFigures& box : std::span(bounds).subspan(1)) bounds[0].add(box);
    const Comparison &all = comparisons.front(), &moved = comparisons.back();
    CorrectiveGaps measured{
        all.before.sum_up(training.clips), all.after.sum_up(training.clips), {}, bounds[0].low, bounds[0].high};
    measured.mean_active = std::accumulate(active.begin(), active.end(), 0.0) / double(active.size());
    measured.most_active = std::ranges::max(active);
    if (comparisons.size() > 1)
        measured.moved = {moved.vertices.size(), moved.sum_up(moved.after, training.clips, body.vertices()),
                          moved.sum_up(moved.before, training.clips, body.vertices())};
    return measured;
}

std::vector<KeyStep> estimate_key_curve(const FitTask& task, const Reference& reference, const Ranking& ranking,
                                        const Gaps& before, const Progress& progress) {
    constexpr size_t sampled_frames = 48;
    std::vector<uint32_t> frames = spread_frames(task.training.frames(), sampled_frames), points;
    for (uint32_t& frame : frames) frame = task.training.ordered_frames[frame];
    for (const uint32_t point : task.body.point_of_vertex)
        if (point % ranking.sample_every == 0) points.push_back(point);

    std::vector<std::vector<Corrective>> sets(1); // the first is plain skinning
    for (const Subset& subset : ranking.subsets)
        sets.push_back(gather_correctives(task, subset.shape_keys, subset.fits, 0));
    std::vector gaps(sets.size(), GapAccumulator(frames.size(), points.size(),
                                                 Reference::workers(task.body.size(), task.threads.count())));
    reference.for_each(frames, progress, [&](const ReferencePose& posed, size_t worker) {
        const auto place = size_t(std::ranges::find(frames, posed.pose) - frames.begin());
        for (size_t set = 0; set < sets.size(); ++set) {
            const std::vector<Vec3f> moves = corrective_moves(task.training, sets[set], posed);
            gaps[set].add(place, worker, [&](size_t i) { return posed.gaps[points[i]] - moves[points[i]]; });
        }
    });

    const std::array sample{ClipInfo{"", 0, frames.size(), 1}};
    const Gaps plain = gaps[0].sum_up(sample);
    std::vector<KeyStep> curve;
    for (size_t set = sets.size() - 1; set > 0; --set) {
        const Gaps left = gaps[set].sum_up(sample);
        curve.push_back({sets[set].size(), before.typical_mm * ratio(left.typical_mm, plain.typical_mm),
                         before.rms_mm * ratio(left.rms_mm, plain.rms_mm), false});
    }
    return curve;
}

std::string preview_of(const FitTask& task, const Reference& reference, std::span<const Corrective> correctives,
                       double unit_mm, const Report& report, uint64_t bytes, const Progress& progress) {
    if (bytes == 0) return {};
    const Model& character = task.body.model;
    const auto fill = [&](PreviewFrames& preview) {
        reference.for_each(preview.frames, progress.part(1, 1), [&](const ReferencePose& posed, size_t) {
            const auto place = size_t(std::ranges::lower_bound(preview.frames, posed.pose) - preview.frames.begin());
            const std::vector<Vec3f> moves = corrective_moves(task.training, correctives, posed);
            for (size_t i = 0; i < preview.vertices.size(); ++i) {
                const uint32_t point = task.body.point_of_vertex[preview.vertices[i]];
                const Vec3f gap = posed.gaps[point],
                            layers[] = {as<float>(posed.skinner.origin()) + posed.plain[point] + gap,
                                        moves[point] - gap, Vec3f::zero() - gap};
                for (size_t layer = 0; layer < preview.layers.size(); ++layer)
                    preview.at(layer, place)[i] = layers[layer];
            }
        });
    };
    const Lists faces = faces_of(character, first_indices(character.meshes.size()));
    return make_preview({faces, correctives.empty() ? 2U : 3U, fill, unit_mm}, report, bytes, task.threads);
}

} // namespace bw
