// Kernels that compare the lengths of the bind mesh's edges with the source's.
#pragma once

#include "cuda/kernels/views.cuh"

namespace bw::cuda {

BW_DEVICE float squared_length(const SidesView& sides, size_t side, const Vec3f* positions) {
    return squared(positions[sides.to[side]] - positions[sides.from[side]]);
}

BW_DEVICE void run(const TrackEdgeLengths& task, size_t side) {
    SquaredRange range = task.run.first > 0 ? task.sides.ranges[side] : SquaredRange();
    for (size_t frame = 0; frame < task.run.count; ++frame)
        range.widen(squared_length(task.sides, side, positions_of(task.run, frame)));
    task.sides.ranges[side] = range;
}

BW_DEVICE void run(const SumEdgeLengths& task, ThreadBlock block) {
    const BlockRange range = range_of(task.sides.count, block);
    double sum = 0;
    for (size_t side = range.first; side < range.end; side += ThreadBlock::size)
        sum += task.sides.ranges[side].sum_of_lengths();
    sum = block.reduce_sum(sum);
    if (block.rank() == 0) task.parts[block.index()] = sum;
}

BW_DEVICE void run(const FindStretch& task, size_t side) {
    task.factors[side] =
        stretch_factor(squared_length(task.sides, side, task.bind_mesh.get()), task.sides.ranges[side], task.least);
}

} // namespace bw::cuda
