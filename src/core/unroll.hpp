#pragma once

// An array stays in registers only if every loop over it is unrolled. Clang gets no hint: with GCC's, it does not
// finish compiling the nested loops of backend/simplex.hpp.
#if defined(__CUDACC__)
#define BW_UNROLL _Pragma("unroll")
#elif defined(__GNUC__) && !defined(__clang__)
#define BW_UNROLL _Pragma("GCC unroll 16")
#else
#define BW_UNROLL
#endif
