#include "core/large_array.hpp"

#include <memory>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace bw {

void map_pages(void* memory, size_t bytes, Threads& threads) {
    constexpr size_t page = 4096, huge_page = 2 << 20;
    if (bytes < 4 * huge_page) return; // the allocator has such memory to hand, as a rule
    std::align(huge_page, huge_page, memory, bytes);
#ifdef __linux__
    madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE); // only advice, so a failure is no matter
#endif
    threads.each(bytes / page, huge_page / page, [&](size_t i) { static_cast<volatile char*>(memory)[i * page] = 0; });
}

} // namespace bw
