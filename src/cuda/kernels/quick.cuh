// The kernels of the quick method's weights.
#pragma once

#include "backend/quick_weights.hpp"
#include "cuda/kernels/views.cuh"

namespace bw::cuda {

BW_DEVICE void run(const OfferBone& task, ThreadBlock block) {
    const FarVertex chosen = task.chosen[task.bone];
    FarVertex farthest = chosen; // it stays the choice once every vertex lies on a bone
    if (!lies_on_a_bone(__uint_as_float(weight_bits_of(chosen)))) {
        const Vec3f place = task.rest[vertex_of(chosen)];
        const BlockRange range = range_of(task.vertices, block);
        farthest = 0;
        for (size_t vertex = range.first; vertex < range.end; vertex += ThreadBlock::size) {
            Influence* slots = &task.skin[vertex * task.skin_width];
            offer_bone(slots, task.skin_width, task.bone, task.rest[vertex] - place);
            const FarVertex own = far_vertex(uint32_t(vertex), __float_as_uint(slots[0].weight));
            farthest = own > farthest ? own : farthest;
        }
    }
    farthest = block.reduce(farthest, [](FarVertex& most, FarVertex other) { most = other > most ? other : most; });
    if (block.rank() == 0) atomicMax(&task.chosen[task.bone + 1], farthest);
}

BW_DEVICE void run(const NormalizeWeights& task, size_t vertex) {
    normalize(&task.skin[vertex * task.skin_width], task.skin_width);
}

} // namespace bw::cuda
