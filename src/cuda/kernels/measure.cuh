// Kernels that play a model and compare it with the frames, in double precision as the CPU does.
#pragma once

#include "cuda/kernels/fit_view.cuh"

namespace bw::cuda {

/// The items that one block takes, where each frame or search divides the same items among several blocks.
struct BlockRange {
    size_t owner; ///< the frame or the search
    size_t index; ///< among the owner's blocks
    size_t first; ///< this thread's first item
    size_t end;
};

BW_DEVICE BlockRange range_of(size_t items, ThreadBlock block) {
    const size_t index = block.index() % blocks_for(items), end = (index + 1) * items_per_block;
    return {block.index() / blocks_for(items), index, index * items_per_block + block.rank(),
            end < items ? end : items};
}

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
    for (size_t k = 0; k < task.skin_width; ++k) {
        const Influence slot = task.skin[vertex * task.skin_width + k];
        blend = blend + task.joints[frame * task.joints_each + slot.bone] * double(slot.weight);
        sum += slot.weight;
    }
    return {blend * position * (1 / sum), blend.linear * normal};
}

BW_DEVICE Vec3f normal_of(const Triangle& triangle, const Vec3f* positions) {
    return cross(positions[triangle.b] - positions[triangle.a], positions[triangle.c] - positions[triangle.a]);
}

BW_DEVICE Vec3f smooth_normal(const MeasureView& view, const Vec3f* positions, size_t vertex) {
    const List around = list_of(view.triangles_of_vertex, vertex);
    Vec3f sum = Vec3f::zero();
    for (uint32_t i = 0; i < around.count; ++i) sum += normal_of(view.triangles[around.items[i]], positions);
    return sum;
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
        figures.shading.add(smooth_normal(view, source, vertex), as<float>(played.normal));
    }
    reduce_and_store(figures, view.parts[range.owner * view.parts_each + task.first_part + range.index], block);
}

BW_DEVICE void run(const CompareFacets& task, ThreadBlock block) {
    const MeasureView& view = task.view;
    const BlockRange range = range_of(view.triangle_count, block);
    const Vec3f* source = positions_of(view.run, range.owner);
    const Vec3f* played = &view.played[range.owner * view.run.vertices];
    FrameFigures figures;
    for (size_t i = range.first; i < range.end; i += ThreadBlock::size)
        figures.facet.add(normal_of(view.triangles[i], source), normal_of(view.triangles[i], played));
    reduce_and_store(figures, view.parts[range.owner * view.parts_each + task.first_part + range.index], block);
}

/// Gaps are never negative, so their bit patterns sort in the same order as their values.
BW_DEVICE void run(const RadixHistogram& task, ThreadBlock block) {
    const size_t vertices = task.view.run.vertices;
    const BlockRange range = range_of(vertices, block);
    uint32_t* counts = block.shared_words();
    for (size_t byte = block.rank(); byte < byte_values; byte += ThreadBlock::size) counts[byte] = 0;
    block.sync();

    const uint32_t known = task.searches[range.owner].bits >> task.shift;
    for (size_t vertex = range.first; vertex < range.end; vertex += ThreadBlock::size) {
        const uint32_t byte =
            (__float_as_uint(task.view.gaps_mm[range.owner / 2 * vertices + vertex]) >> task.shift) ^ known;
        if (byte < byte_values) atomicAdd(&counts[byte], 1U); // else the higher bytes differ
    }
    block.sync();
    for (size_t byte = block.rank(); byte < byte_values; byte += ThreadBlock::size)
        if (counts[byte] > 0) atomicAdd(&task.counts[range.owner * byte_values + byte], counts[byte]);
}

BW_DEVICE void run(const RadixSelect& task, size_t item) {
    RankSearch search = task.searches[item];
    uint32_t* counts = &task.counts[item * byte_values];
    uint32_t byte = 0;
    for (; byte + 1 < byte_values && search.rank >= counts[byte]; ++byte) search.rank -= counts[byte];
    task.searches[item] = {search.rank, search.bits | byte << task.shift};
    for (size_t i = 0; i < byte_values; ++i) counts[i] = 0;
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

BW_DEVICE void run(const TrackEdgeLengths& task, size_t side) {
    float shortest = task.run.first > 0 ? task.shortest[side] : 1e38F;
    float longest = task.run.first > 0 ? task.longest[side] : 0;
    for (size_t frame = 0; frame < task.run.count; ++frame) {
        const Vec3f* positions = positions_of(task.run, frame);
        const float square = squared(positions[task.to[side]] - positions[task.from[side]]);
        shortest = smaller(shortest, square);
        longest = larger(longest, square);
    }
    task.shortest[side] = shortest;
    task.longest[side] = longest;
}

} // namespace bw::cuda
