// Kernels that play a model and compare it with the frames, in double precision as the CPU does.
#pragma once

#include "cuda/kernels/scene.cuh"

namespace bw::cuda {

/// A team's part of some items that are cut up anew for each of several frames or searches.
struct Piece {
    size_t owner; ///< the frame or the search
    size_t index; ///< among its pieces
    size_t first; ///< for this member
    size_t end;
};

BW_DEVICE Piece piece_of(size_t items, Team team) {
    const size_t index = team.piece() % pieces_of(items), end = (index + 1) * piece_items;
    return {team.piece() / pieces_of(items), index, index * piece_items + team.rank(), end < items ? end : items};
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

BW_DEVICE void store_total(const FrameFigures& own, FrameFigures& out, Team team) {
    const FrameFigures all =
        team.merged(own, [](FrameFigures& into, const FrameFigures& other) { merge(into, other); });
    if (team.rank() == 0) out = all;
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

BW_DEVICE Vec3f smooth_normal(const Gauging& gauging, const Vec3f* positions, size_t vertex) {
    const List around = list_of(gauging.triangles_of_vertex, vertex);
    Vec3f sum = Vec3f::zero();
    for (uint32_t i = 0; i < around.count; ++i) sum += normal_of(gauging.triangles[around.items[i]], positions);
    return sum;
}

BW_DEVICE void run(const PlayVertices& task, Team team) {
    const Gauging& gauging = task.gauging;
    const Piece piece = piece_of(task.vertices, team);
    const Vec3f* source = positions_of(gauging.run, piece.owner);
    FrameFigures figures;
    for (size_t i = piece.first; i < piece.end; i += Team::size) {
        const size_t vertex = task.first_vertex + i, at = piece.owner * gauging.run.vertices + vertex;
        const Played played = play(task, piece.owner, i);
        const double square = squared((played.position - as<double>(source[vertex])) * double(mm_per_unit));
        figures.squares += square;
        figures.low = smaller(figures.low, played.position);
        figures.high = larger(figures.high, played.position);
        note_gap(figures, gauging.gaps_mm[at] = sqrt(float(square)), uint32_t(vertex));
        if (!gauging.played) continue;
        gauging.played[at] = as<float>(played.position - as<double>(source[0]));
        figures.shading.add(smooth_normal(gauging, source, vertex), as<float>(played.normal));
    }
    store_total(figures, gauging.parts[piece.owner * gauging.parts_each + task.first_part + piece.index], team);
}

BW_DEVICE void run(const CompareFacets& task, Team team) {
    const Gauging& gauging = task.gauging;
    const Piece piece = piece_of(gauging.triangle_count, team);
    const Vec3f* source = positions_of(gauging.run, piece.owner);
    const Vec3f* played = &gauging.played[piece.owner * gauging.run.vertices];
    FrameFigures figures;
    for (size_t i = piece.first; i < piece.end; i += Team::size)
        figures.facet.add(normal_of(gauging.triangles[i], source), normal_of(gauging.triangles[i], played));
    store_total(figures, gauging.parts[piece.owner * gauging.parts_each + task.first_part + piece.index], team);
}

/// Gaps are never negative, so their bits are in the same order as they are.
BW_DEVICE void run(const CountBytes& task, Team team) {
    const size_t vertices = task.gauging.run.vertices;
    const Piece piece = piece_of(vertices, team);
    uint32_t* counts = team.words();
    for (size_t byte = team.rank(); byte < byte_values; byte += Team::size) counts[byte] = 0;
    team.wait();

    const uint32_t known = task.searches[piece.owner].bits >> task.shift;
    for (size_t vertex = piece.first; vertex < piece.end; vertex += Team::size) {
        const uint32_t byte =
            (__float_as_uint(task.gauging.gaps_mm[piece.owner / 2 * vertices + vertex]) >> task.shift) ^ known;
        if (byte < byte_values) atomicAdd(&counts[byte], 1U); // else the higher bytes differ
    }
    team.wait();
    for (size_t byte = team.rank(); byte < byte_values; byte += Team::size)
        if (counts[byte] > 0) atomicAdd(&task.counts[piece.owner * byte_values + byte], counts[byte]);
}

BW_DEVICE void run(const PickByte& task, size_t item) {
    RankSearch search = task.searches[item];
    uint32_t* counts = &task.counts[item * byte_values];
    uint32_t byte = 0;
    for (; byte + 1 < byte_values && search.rank >= counts[byte]; ++byte) search.rank -= counts[byte];
    task.searches[item] = {search.rank, search.bits | byte << task.shift};
    for (size_t i = 0; i < byte_values; ++i) counts[i] = 0;
}

BW_DEVICE void run(const SumFigures& task, Team team) {
    const Gauging& gauging = task.gauging;
    const size_t frame = team.piece();
    const float below = __uint_as_float(task.searches[2 * frame].bits);
    const float above = __uint_as_float(task.searches[2 * frame + 1].bits);
    FrameFigures figures;
    figures.typical_mm = float(below + (double(above) - below) * task.between);
    for (size_t part = team.rank(); part < gauging.parts_each; part += Team::size)
        merge(figures, gauging.parts[frame * gauging.parts_each + part]);
    store_total(figures, task.figures[gauging.run.first + frame], team);
}

BW_DEVICE void run(const KeepWorst& task, size_t vertex) {
    const FrameRun& frames = task.gauging.run;
    float worst = frames.first > 0 ? task.worst_mm[vertex] : 0;
    for (size_t frame = 0; frame < frames.count; ++frame)
        worst = larger(worst, task.gauging.gaps_mm[frame * frames.vertices + vertex]);
    task.worst_mm[vertex] = worst;
}

BW_DEVICE void run(const WidenSides& task, size_t side) {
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
