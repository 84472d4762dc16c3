# The instruction sets that the CPU kernels are compiled for. Every processor that runs the library has the baseline
# one. The wider ones are chosen at run time. Each has its compiler flags in <name>_flags.

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(baseline_instruction_set sse2)
  set(wider_instruction_sets sse4 avx2 avx512)
else()
  set(baseline_instruction_set neon)
  set(wider_instruction_sets "")
endif()

if(MSVC)
  set(sse4_flags /D__SSE4_2__)
  set(avx2_flags /arch:AVX2)
  set(avx512_flags /arch:AVX512)
else()
  set(sse4_flags -msse4.2)
  set(avx2_flags -mavx2 -mfma)
  set(avx512_flags -march=x86-64-v4
    $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized -Wno-maybe-uninitialized>) # GCC 12 warns of its own header
endif()

# The demo runs only where it is built, so its baseline is the widest set of this processor, and it has no other.
if(BONEWRIGHT_DEMO)
  set(sse4_condition "__SSE4_2__")
  set(avx2_condition "__AVX2__ && __FMA__")
  set(avx512_condition "__AVX512F__ && __AVX512DQ__ && __AVX512CD__ && __AVX512BW__ && __AVX512VL__")
  foreach(name IN LISTS wider_instruction_sets)
    try_compile(has_${name} SOURCE_FROM_CONTENT check.c "#if ${${name}_condition}\nint main(void) {}\n#endif\n"
                COMPILE_DEFINITIONS -march=native)
    if(has_${name})
      set(baseline_instruction_set ${name})
    endif()
  endforeach()
  set(wider_instruction_sets "")
  # Optimisation decides which multiplications and additions are fused, so the kernels keep a release's.
  list(APPEND ${baseline_instruction_set}_flags -O3)
endif()
