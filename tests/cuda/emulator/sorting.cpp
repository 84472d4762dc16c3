// Stands in for the calls of CUB.
#include "cuda/kernels/sorting.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "emulator.hpp"

using namespace emulator;

cudaError_t bw::cuda::sort_distinct(const bw_cuda_keys& keys, void* scratch, size_t& scratch_bytes, uint64_t*& result,
                                    cudaStream_t stream) {
    constexpr size_t needed = 1024;
    demand_context();
    if (fails("cub::DeviceRadixSort")) return cudaErrorUnknown;
    demand(scratch == nullptr || scratch_bytes >= needed, "CUB needs the scratch memory that it asked for");
    scratch_bytes = needed;
    if (scratch == nullptr) return cudaSuccess;

    result = keys.bits % 2 == 0 ? keys.keys : keys.spare; // CUB's depends on the number of its passes
    enqueue(stream, [=, out = result] {
        const std::span all(keys.keys, size_t(keys.count));
        demand(on_device(keys.keys, all.size_bytes()) && on_device(keys.spare, all.size_bytes()) &&
                   on_device(keys.distinct, sizeof *keys.distinct) && on_device(scratch, needed),
               "a sort's arrays must be on the device");
        demand(std::ranges::max(all) >> keys.bits == 0, "a key has bits that are not sorted");
        std::ranges::sort(all);
        *keys.distinct = uint32_t(std::unique(all.begin(), all.end()) - all.begin());
        std::memmove(out, all.data(), *keys.distinct * sizeof(uint64_t));
        std::ranges::fill(out + *keys.distinct, out + all.size(), UINT64_MAX);
        std::fill_n(out == keys.keys ? keys.spare : keys.keys, all.size(), UINT64_MAX);
    });
    return cudaSuccess;
}
