#pragma once

// An array stays in registers only if every loop over it is unrolled. Clang needs no hint for that, and takes GCC's as
// an order to make 16 copies of each loop, which in nested loops it never finishes compiling.
#if defined(__CUDACC__)
#define BW_UNROLL _Pragma("unroll")
#elif defined(__GNUC__) && !defined(__clang__)
#define BW_UNROLL _Pragma("GCC unroll 16")
#else
#define BW_UNROLL
#endif
