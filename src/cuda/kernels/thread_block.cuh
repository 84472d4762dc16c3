// Reductions over a thread block. Each is a tree of a fixed shape, and atomics only ever work on integers, so a result
// has the same bits on every run.
#pragma once

#include "cuda/tasks.hpp"

#define BW_DEVICE __device__ __forceinline__

namespace bw::cuda {

/// The shared memory of a `per_block` kernel: room for the reductions, and then room for the kernel's own use.
constexpr size_t shared_sum_bytes = block_size * sizeof(FrameFigures);
constexpr size_t shared_own_words = most_bones / 32 + 1;
constexpr size_t shared_bytes = shared_sum_bytes + shared_own_words * sizeof(uint32_t);

extern __shared__ double shared_memory[];

/// Every thread of the block must make each call to `sync`, `reduce`, `reduce_sum` and `allocate`, since they are
/// barriers.
struct ThreadBlock {
    static constexpr size_t size = block_size;

    [[nodiscard]] BW_DEVICE static size_t index() { return blockIdx.x; }
    [[nodiscard]] BW_DEVICE static size_t rank() { return threadIdx.x; }
    BW_DEVICE static void sync() { __syncthreads(); }

    /// `shared_own_words` words of shared memory, not initialised.
    [[nodiscard]] BW_DEVICE static uint32_t* shared_words() {
        return slots<uint32_t>() + shared_sum_bytes / sizeof(uint32_t);
    }

    /// Reduces all the threads' values with `merge(into, other)`, and returns the result to every thread.
    template <class T, class Merge> BW_DEVICE static T reduce(const T& value, const Merge& merge) {
        T* values = slots<T>();
        values[rank()] = value;
        constexpr size_t partial_sums = 16; // this many threads each reduce a part, and thread 0 merges those
        sync();
        for (size_t other = rank() + partial_sums; rank() < partial_sums && other < size; other += partial_sums)
            merge(values[rank()], values[other]);
        sync();
        for (size_t other = 1; rank() == 0 && other < partial_sums; ++other) merge(values[0], values[other]);
        sync();
        const T result = values[0];
        sync();
        return result;
    }

    template <class T> BW_DEVICE static T reduce_sum(const T& value) {
        return reduce(value, [](T& sum, const T& other) { sum = sum + other; });
    }

    struct Allocation {
        uint32_t first;      ///< of this thread's part
        uint32_t start, end; ///< of the whole block's range
    };

    /// Allocates `count` entries for each thread, in the order of their ranks, from a pool of which `used` are taken.
    /// Where the block's range lies in the pool differs from run to run.
    BW_DEVICE static Allocation allocate(uint32_t count, uint32_t& used) {
        auto* counts = slots<uint32_t>();
        counts[rank()] = count;
        sync();
        uint32_t before = 0, all = 0;
        for (size_t thread = 0; thread < size; ++thread) {
            before += thread < rank() ? counts[thread] : 0;
            all += counts[thread];
        }
        if (rank() == 0) counts[size] = atomicAdd(&used, all);
        sync();
        const uint32_t start = counts[size];
        sync();
        return {start + before, start, start + all};
    }

private:
    template <class T> BW_DEVICE static T* slots() {
        static_assert(size * sizeof(T) <= shared_sum_bytes && alignof(T) <= alignof(double));
        return reinterpret_cast<T*>(shared_memory);
    }
};

} // namespace bw::cuda
