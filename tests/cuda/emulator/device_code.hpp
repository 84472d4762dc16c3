// What nvcc gives device code, for a host compiler.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>

// NOLINTBEGIN(bugprone-macro-parentheses)
#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ __thread
#define __grid_constant__ & // so that every kernel can be called through one type of pointer

struct Place {
    unsigned x;
};

extern __thread Place threadIdx, blockIdx;

void __syncthreads();

inline uint32_t __float_as_uint(float value) { return std::bit_cast<uint32_t>(value); }
inline float __uint_as_float(uint32_t bits) { return std::bit_cast<float>(bits); }
// NOLINTEND(bugprone-macro-parentheses)

// As on a card, these order nothing else.
inline uint32_t atomicAdd(uint32_t* sum, uint32_t value) {
    return std::atomic_ref(*sum).fetch_add(value, std::memory_order_relaxed);
}
inline unsigned long long atomicMax(unsigned long long* most, unsigned long long value) {
    const std::atomic_ref shared(*most);
    unsigned long long seen = shared.load(std::memory_order_relaxed);
    while (seen < value && !shared.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
    }
    return seen;
}
inline uint32_t atomicOr(uint32_t* bits, uint32_t value) {
    return std::atomic_ref(*bits).fetch_or(value, std::memory_order_relaxed);
}
