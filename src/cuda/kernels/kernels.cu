// Our own device code.
#include "cuda/kernels/kernels.hpp"

#include "cuda/kernels/couplings.cuh"
#include "cuda/kernels/detail.cuh"
#include "cuda/kernels/measure.cuh"
#include "cuda/kernels/normals.cuh"
#include "cuda/kernels/points.cuh"
#include "cuda/kernels/poses.cuh"
#include "cuda/kernels/quick.cuh"
#include "cuda/kernels/ranks.cuh"
#include "cuda/kernels/stretch.cuh"
#include "cuda/kernels/surface.cuh"

namespace bw::cuda {

// Asking for only two blocks on a multiprocessor keeps the compiler from spilling registers to make room for a third.
template <class Task>
__global__ void __launch_bounds__(block_size, 2) for_each_item(const Task __grid_constant__ task, size_t count) {
    const size_t item = size_t(blockIdx.x) * block_size + threadIdx.x;
    if (item < count) run(task, item);
}

template <class Task>
__global__ void __launch_bounds__(block_size) for_each_block(const Task __grid_constant__ task, size_t /*count*/) {
    run(task, ThreadBlock());
}

namespace {

template <class Task> Kernel kernel_for() {
    if constexpr (requires { Task::per_block; })
        return {reinterpret_cast<const void*>(&for_each_block<Task>), sizeof(Task), 1, shared_bytes};
    else return {reinterpret_cast<const void*>(&for_each_item<Task>), sizeof(Task), block_size, 0};
}

template <class... Task> std::span<const Kernel> kernels_for(const std::tuple<Task...>* /*tasks*/) {
    static const Kernel all[] = {kernel_for<Task>()...};
    return all;
}

} // namespace

std::span<const Kernel> kernels() { return kernels_for(static_cast<const Tasks*>(nullptr)); }

} // namespace bw::cuda
