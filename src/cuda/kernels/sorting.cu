// The calls of CUB. They are apart from our own kernels, so that the tests' emulator can stand in for them.
#include "cuda/kernels/sorting.hpp"

#include <algorithm>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>

namespace bw::cuda {

cudaError_t sort_distinct(const bw_cuda_keys& keys, void* scratch, size_t& scratch_bytes, uint64_t*& result,
                          cudaStream_t stream) {
    cudaGetLastError(); // or CUB would take an earlier job's failure on this thread for its own
    cub::DoubleBuffer<uint64_t> buffers(keys.keys, keys.spare);
    size_t sort_bytes = scratch_bytes, select_bytes = scratch_bytes;
    cudaError_t status = cub::DeviceRadixSort::SortKeys(scratch, sort_bytes, buffers, keys.count, 0, keys.bits, stream);
    result = buffers.Alternate();
    if (status == cudaSuccess)
        status = cub::DeviceSelect::Unique(scratch, select_bytes, buffers.Current(), result, keys.distinct, keys.count,
                                           stream);
    scratch_bytes = std::max(sort_bytes, select_bytes);
    return status;
}

} // namespace bw::cuda
