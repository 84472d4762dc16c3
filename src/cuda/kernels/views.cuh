// Accessors for what cuda/tasks/views.hpp defines.
#pragma once

#include "cuda/kernels/thread_block.cuh"

namespace bw::cuda {

struct List {
    const uint32_t* items;
    uint32_t count;
};

BW_DEVICE List list_of(const ListsView& lists, size_t index) {
    if (!lists.starts) return {nullptr, 0};
    return {lists.items.get() + lists.starts[index], lists.starts[index + 1] - lists.starts[index]};
}

BW_DEVICE const Vec3f* positions_of(const FrameRun& run, size_t frame) { return run.positions[frame].get(); }
BW_DEVICE const Influence* influences_of(const SkinView& skin, size_t vertex) {
    return &skin.slots[vertex * skin.width];
}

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

BW_DEVICE Vec3f normal_of(const Triangle& triangle, const Vec3f* positions) {
    return cross(positions[triangle.b] - positions[triangle.a], positions[triangle.c] - positions[triangle.a]);
}

/// As long as the area around the vertex.
BW_DEVICE Vec3f smooth_normal(const NormalsView& view, const Vec3f* positions, size_t vertex) {
    const List around = list_of(view.triangles_of_vertex, view.shaded_as ? view.shaded_as[vertex] : vertex);
    Vec3f sum = Vec3f::zero();
    for (uint32_t i = 0; i < around.count; ++i) sum += normal_of(view.triangles[around.items[i]], positions);
    return sum;
}

} // namespace bw::cuda
