// Kernels that find the number of a given rank, without sorting.
#pragma once

#include "cuda/kernels/views.cuh"

namespace bw::cuda {

/// The numbers are never negative, so their bit patterns sort in the same order as their values.
BW_DEVICE void run(const RadixHistogram& task, ThreadBlock block) {
    const BlockRange range = range_of(task.row_length, block);
    uint32_t* counts = block.shared_words();
    for (size_t byte = block.rank(); byte < byte_values; byte += ThreadBlock::size) counts[byte] = 0;
    block.sync();

    const uint32_t known = task.searches[range.owner].bits >> task.shift;
    for (size_t i = range.first; i < range.end; i += ThreadBlock::size) {
        const uint32_t byte = (__float_as_uint(task.rows[range.owner / 2 * task.row_length + i]) >> task.shift) ^ known;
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

} // namespace bw::cuda
