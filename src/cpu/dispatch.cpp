#include "cpu/dispatch.hpp"

#include "core/error.hpp"

#if defined(BW_X86) && defined(_MSC_VER)
#include <intrin.h>
#elif defined(BW_X86)
#include <cpuid.h>
#endif

namespace bw::cpu {

// clang-format off
namespace baseline { extern const Kernels kernels; }
namespace sse4 { extern const Kernels kernels; }
namespace avx2 { extern const Kernels kernels; }
namespace avx512 { extern const Kernels kernels; }
// clang-format on

#ifdef BW_X86
namespace {

struct Cpuid {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

#ifdef _MSC_VER
Cpuid cpuid(int leaf) {
    int r[4];
    __cpuidex(r, leaf, 0);
    return {unsigned(r[0]), unsigned(r[1]), unsigned(r[2]), unsigned(r[3])};
}
unsigned saved_registers() { return unsigned(_xgetbv(0)); }
#else
Cpuid cpuid(unsigned leaf) {
    Cpuid r;
    __cpuid_count(leaf, 0, r.eax, r.ebx, r.ecx, r.edx);
    return r;
}
unsigned saved_registers() {
    unsigned low = 0, high = 0;
    __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}
#endif

template <class... Bits> bool has(unsigned flags, Bits... bits) { return ((((flags >> bits) & 1U) != 0) && ...); }

// xsimd's own test does not ask whether the operating system saves the wide registers.
std::vector<const Kernels*> x86_kernels() {
    const unsigned basic = cpuid(1).ecx;
    const unsigned extended = cpuid(0).eax >= 7 ? cpuid(7).ebx : 0;
    const unsigned saved = has(basic, 27) ? saved_registers() : 0;

    const bool has_sse4 = has(basic, 0, 9, 19, 20, 23);                                           // SSE3 to 4.2, POPCNT
    const bool has_avx2 = has_sse4 && has(basic, 12, 28) && has(extended, 5) && has(saved, 1, 2); // with FMA
    const bool has_avx512 = has_avx2 && has(extended, 16, 17, 28, 30, 31) && has(saved, 5, 6, 7); // F, DQ, CD, BW, VL

    std::vector<const Kernels*> found;
    if (has_avx512) found.push_back(&avx512::kernels);
    if (has_avx2) found.push_back(&avx2::kernels);
    if (has_sse4) found.push_back(&sse4::kernels);
    return found;
}

} // namespace
#endif

std::vector<const Kernels*> available_kernels() {
    std::vector<const Kernels*> found;
#ifdef BW_X86
    found = x86_kernels();
#endif
    found.push_back(&baseline::kernels);
    return found;
}

const Kernels& choose_kernels(std::string_view name) {
    const std::vector<const Kernels*> available = available_kernels();
    for (const Kernels* kernels : available)
        if (name.empty() || name == kernels->name) return *kernels;
    refuse("unknown_choice", "this processor has no [instruction set](simd) \"{value}\"; it has {choices}",
           std::string(name), listed(available, &Kernels::name));
}

} // namespace bw::cpu
