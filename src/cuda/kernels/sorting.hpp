#pragma once

#include <cuda_runtime_api.h>

#include "cuda/table.h"

namespace bw::cuda {

/// Queues `bw_cuda_table::sort`. As in CUB, a call with no `scratch` only sets `scratch_bytes` to what it needs.
cudaError_t sort_distinct(const bw_cuda_keys& keys, void* scratch, size_t& scratch_bytes, uint64_t*& result,
                          cudaStream_t stream);

} // namespace bw::cuda
