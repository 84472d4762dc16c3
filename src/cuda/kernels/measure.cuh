// Kernels that play a model and compare it with the frames, in double precision as the CPU does.
#pragma once

#include "cuda/kernels/views.cuh"

namespace bw::cuda {

/// Of equal gaps, the first vertex's is the worst.
BW_DEVICE void note_gap(FrameFigures& figures, float gap_mm, uint32_t vertex) {
    if (gap_mm < figures.worst_mm || (gap_mm == figures.worst_mm && vertex >= figures.worst_vertex)) return;
    figures.worst_mm = gap_mm;
    figures.worst_vertex = vertex;
}

BW_DEVICE void merge(FrameFigures& into, const FrameFigures& other) {
    into.add(other);
    note_gap(into, other.worst_mm, other.worst_vertex);
}

BW_DEVICE void reduce_and_store(const FrameFigures& own, FrameFigures& out, ThreadBlock block) {
    const FrameFigures all =
        block.reduce(own, [](FrameFigures& into, const FrameFigures& other) { merge(into, other); });
    if (block.rank() == 0) out = all;
}

struct Played {
    Vec3d position, normal;
};

BW_DEVICE Played play(const PlayVertices& task, size_t frame, size_t vertex) {
    Vec3f moved = Vec3f::zero(), rotated = Vec3f::zero();
    if (task.shape_starts) {
        for (size_t at = task.shape_starts[vertex]; at < task.shape_starts[vertex + 1]; ++at) {
            const ShapeOffset& offset = task.shape_offsets[at];
            const auto amount = float(task.amounts[frame * task.amounts_each + offset.shape]);
            moved += offset.position * amount;
            rotated += offset.normal * amount;
        }
    }
    const Vec3d position = as<double>(task.positions[vertex]) + as<double>(moved);
    const Vec3d normal = as<double>(task.normals ? task.normals[vertex] : Vec3f::zero()) + as<double>(rotated);
    Affine<double> blend = Affine<double>::zero();
    double sum = 0;
    for (size_t k = 0; k < task.skin.width; ++k) {
        const Influence slot = influences_of(task.skin, vertex)[k];
        blend = blend + task.joints[frame * task.joints_each + slot.bone] * double(slot.weight);
        sum += slot.weight;
    }
    return {blend * position * (1 / sum), blend.linear * normal};
}

BW_DEVICE void run(const PlayVertices& task, ThreadBlock block) {
    const MeasureView& view = task.view;
    const BlockRange range = range_of(task.vertices, block);
    const Vec3f* source = positions_of(view.run, range.owner);
    FrameFigures figures;
    for (size_t i = range.first; i < range.end; i += ThreadBlock::size) {
        const size_t vertex = task.first_vertex + i, at = range.owner * view.run.vertices + vertex;
        const Played played = play(task, range.owner, i);
        const double square = squared((played.position - as<double>(source[vertex])) * double(mm_per_unit));
        figures.squares += square;
        figures.low = smaller(figures.low, played.position);
        figures.high = larger(figures.high, played.position);
        note_gap(figures, view.gaps_mm[at] = sqrt(float(square)), uint32_t(vertex));
        if (!view.played) continue;
        view.played[at] = as<float>(played.position - as<double>(source[0]));
        figures.shading.add(smooth_normal(view.normals, source, vertex), as<float>(played.normal));
    }
    reduce_and_store(figures, view.parts[range.owner * view.parts_each + task.first_part + range.index], block);
}

BW_DEVICE void run(const CompareFacets& task, ThreadBlock block) {
    const MeasureView& view = task.view;
    const BlockRange range = range_of(view.triangle_count, block);
    const Vec3f* source = positions_of(view.run, range.owner);
    const Vec3f* played = &view.played[range.owner * view.run.vertices];
    FrameFigures figures;
    for (size_t i = range.first; i < range.end; i += ThreadBlock::size) {
        const Triangle triangle = view.normals.triangles[i];
        figures.facet.add(normal_of(triangle, source), normal_of(triangle, played));
    }
    reduce_and_store(figures, view.parts[range.owner * view.parts_each + task.first_part + range.index], block);
}

BW_DEVICE void run(const SumFigures& task, ThreadBlock block) {
    const MeasureView& view = task.view;
    const size_t frame = block.index();
    const float below = __uint_as_float(task.searches[2 * frame].bits);
    const float above = __uint_as_float(task.searches[2 * frame + 1].bits);
    FrameFigures figures;
    figures.typical_mm = float(below + (double(above) - below) * task.between);
    for (size_t part = block.rank(); part < view.parts_each; part += ThreadBlock::size)
        merge(figures, view.parts[frame * view.parts_each + part]);
    reduce_and_store(figures, task.figures[view.run.first + frame], block);
}

BW_DEVICE void run(const KeepWorst& task, size_t vertex) {
    const FrameRun& frames = task.view.run;
    float worst = frames.first > 0 ? task.worst_mm[vertex] : 0;
    for (size_t frame = 0; frame < frames.count; ++frame)
        worst = larger(worst, task.view.gaps_mm[frame * frames.vertices + vertex]);
    task.worst_mm[vertex] = worst;
}

} // namespace bw::cuda
