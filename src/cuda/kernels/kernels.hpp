#pragma once

#include <cstddef>
#include <span>

namespace bw::cuda {

/// A kernel's arguments are its task and a `size_t`, the count of items or blocks. Each block has `block_size` threads.
struct Kernel {
    const void* function;
    size_t task_bytes;
    size_t items_in_block;
    size_t shared_bytes;
};

/// In the order of `Tasks`.
std::span<const Kernel> kernels();

} // namespace bw::cuda
