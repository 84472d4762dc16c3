#pragma once

// An array stays in registers only if every loop over it is unrolled.
#if defined(__CUDACC__)
#define BW_UNROLL _Pragma("unroll")
#elif defined(__GNUC__)
#define BW_UNROLL _Pragma("GCC unroll 16")
#else
#define BW_UNROLL
#endif
