// Kernels that describe the source: its bounds, its trajectories, and how its faces join.
#pragma once

#include "cuda/kernels/views.cuh"

namespace bw::cuda {

BW_DEVICE void run(const BoundFrames& task, ThreadBlock block) {
    constexpr float huge = 1e38F;
    const BlockRange range = range_of(task.run.vertices, block);
    const Vec3f* positions = positions_of(task.run, range.owner);
    Extent own{{huge, huge, huge}, {-huge, -huge, -huge}};
    for (size_t vertex = range.first; vertex < range.end; vertex += ThreadBlock::size) {
        const Vec3f position = positions[vertex];
        const bool is_finite = squared(position * 0.0F) == 0;
        own = {smaller(position, own.low), larger(is_finite ? position : Vec3f{huge, huge, huge}, own.high)};
    }
    const Extent all = block.reduce(own, [](Extent& into, const Extent& other) {
        into = {smaller(into.low, other.low), larger(into.high, other.high)};
    });
    if (block.rank() == 0) task.parts[block.index()] = all;
}

BW_DEVICE void run(const ProjectTrajectories& task, size_t vertex) {
    const FrameRun& frames = task.run;
    StoredFeatures features = frames.first > 0 ? task.features[vertex] : StoredFeatures{task.rest[vertex], {}, 0};
    for (size_t frame = frames.first; frame < frames.first + frames.count; ++frame) {
        const Vec3f move = positions_of(frames, frame - frames.first)[vertex] - task.origins[frame];
        for (size_t k = 0; k < time_curves; ++k)
            features.moves[k] += move * (task.curves[k * task.frames + frame] * task.scale);
    }
    if (frames.first + frames.count == task.frames)
        for (size_t k = 0; k < time_curves; ++k) features.moves[k] -= features.rest * task.curve_sums[k];
    task.features[vertex] = features;
}

BW_DEVICE void run(const FlagSeparating& task, size_t pair) {
    for (size_t frame = 0; frame < task.run.count; ++frame) {
        const Vec3f* positions = positions_of(task.run, frame);
        const Vec3f apart = (positions[task.pairs[2 * pair]] - positions[task.pairs[2 * pair + 1]]) * task.scale;
        if (squared(apart) > task.tolerance * task.tolerance) task.separates[pair] = 1;
    }
}

BW_DEVICE void run(const SplitFaces& task, size_t face) {
    const List corners = list_of(task.faces, face);
    const size_t first = task.faces.starts[face];
    for (size_t i = 0; i < corners.count; ++i) {
        task.before[first + i] = corners.items[(i > 0 ? i : corners.count) - 1];
        if (i >= 2) // each earlier face has two triangles fewer than it has corners
            task.triangles[first - 2 * face + i - 2] = {corners.items[0], corners.items[i - 1], corners.items[i]};
    }
}

BW_DEVICE uint64_t key_of(const ListKeys& keys, uint64_t list, uint64_t item) { return list << keys.item_bits | item; }

BW_DEVICE void run(const KeySides& task, size_t corner) {
    const uint32_t a = task.point_of_vertex[task.from[corner]], b = task.point_of_vertex[task.to[corner]];
    task.out.keys[2 * corner] = key_of(task.out, a == b ? task.out.lists : a, b);
    task.out.keys[2 * corner + 1] = key_of(task.out, a == b ? task.out.lists : b, a);
}

BW_DEVICE void run(const KeyTriangles& task, size_t index) {
    const Triangle triangle = task.triangles[index];
    const uint32_t vertices[] = {triangle.a, triangle.b, triangle.c};
    for (size_t i = 0; i < 3; ++i)
        task.out.keys[3 * index + i] =
            key_of(task.out, task.shaded_as ? task.shaded_as[vertices[i]] : vertices[i], index);
}

BW_DEVICE void run(const SplitKeys& task, size_t index) {
    const ListKeys& sorted = task.sorted;
    if (index < task.count) task.items[index] = uint32_t(sorted.keys[index] & (key_of(sorted, 1, 0) - 1));
    if (index > sorted.lists) return;
    size_t low = 0; // a binary search for the list's first key
    for (size_t high = task.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (sorted.keys[middle] < key_of(sorted, index, 0)) low = middle + 1;
        else high = middle;
    }
    task.starts[index] = uint32_t(low);
}

} // namespace bw::cuda
